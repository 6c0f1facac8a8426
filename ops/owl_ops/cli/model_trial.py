"""Tries the small model on the bundled set, for `owl safety eval` and `owl init`."""

import click

from owl_llm.admin import small_route
from owl_ops.config.settings import Settings
from owl_ops.evaluation import fitness
from owl_ops.evaluation.detector import small_model
from owl_ops.output import print_json, print_table
from owl_ops.storage.redis_access import open_any_store
from owl_safety.risk.detector import Detector


async def try_small_model(settings: Settings, *, paid: bool = True, form: str = "table") -> bool | None:
    """Prints the figures and the verdict. Returns whether the model is fit, or None if it was not asked."""
    route, detector = small_route(settings.llm), Detector(settings.safety.rules_file)
    local, both = await fitness.measure(detector), None
    if paid and route.api_key:
        sizes = {name: len(fitness.bundled(name)) for name in ("conversations", "replies")}
        click.echo(fitness.say("asking", model=route.model, **sizes), err=True)
        async with open_any_store(settings) as store, small_model(settings, store) as ask:
            both = await fitness.measure(detector, ask)
    fit, verdict = fitness.is_fit(both) if both else None, fitness.verdict(route.model, both)
    if form == "json":
        print_json({"fit": fit, "verdict": verdict, "local": local, "both": both})
    else:
        print_table(fitness.table(local, both))
        click.echo(f"\n{verdict}\n{fitness.say('caveat')}")
    return fit
