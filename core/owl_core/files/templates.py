"""HTML templates, read the same way for every page that OWL draws."""

from pathlib import Path

import jinja2


def templates_in(folder: Path) -> jinja2.Environment:
    """Every value is escaped, and a name that a template misspells is an error rather than a blank."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
