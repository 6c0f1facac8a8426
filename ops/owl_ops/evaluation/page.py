"""A comparison as one page that needs nothing else."""

from pathlib import Path

import jinja2

from owl_ops.evaluation.comparison import Comparison
from owl_ops.output import clock


def render(comparison: Comparison) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(it=comparison, clock=clock)
