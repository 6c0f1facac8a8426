"""Describes what the importable OWL offers: a release when it is recorded, today's when it is checked."""

import ast
import importlib.util
import pkgutil

import click
from prometheus_client import REGISTRY

PACKAGES = ("owl_core", "owl_ops", "owl_billing", "owl_gateway", "owl_llm", "owl_memory", "owl_safety")


def import_everything():
    """The modules, and the source of those that need an extra which is not installed."""
    modules, unimported = [], []
    for package in PACKAGES:
        for found in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            if found.name.endswith("__main__"):
                continue
            try:
                modules.append(importlib.import_module(found.name))
            except ModuleNotFoundError as missing:
                if missing.name.startswith("owl_"):
                    raise
                unimported.append(importlib.util.find_spec(found.name).loader.get_source(found.name))
    return modules, unimported


def commands(command, path="owl"):
    options = {
        flag: _parameter(each) | {"takes_value": not each.is_flag, "repeats": each.multiple}
        for each in command.params
        if isinstance(each, click.Option)
        for flag in each.opts + each.secondary_opts
    }
    arguments = [
        _parameter(each) | {"count": each.nargs}
        for each in command.params
        if isinstance(each, click.Argument)
    ]
    is_group = isinstance(command, click.Group)
    runs_alone = not is_group or command.invoke_without_command
    found = {path: {"runs_alone": runs_alone, "options": options, "arguments": arguments}}
    context = click.Context(command)
    for name in command.list_commands(context) if is_group else ():
        found |= commands(command.get_command(context, name), f"{path} {name}")
    return found


def _parameter(parameter):
    return {"required": parameter.required, "choices": list(map(str, getattr(parameter.type, "choices", ())))}


def metrics():
    """From the registry, because /metrics shows no labels until a series has been touched."""
    _, unimported = import_everything()
    found = {
        each._name: {"type": each._type, "labels": sorted(each._labelnames)}
        for each in REGISTRY._collector_to_names
        if getattr(each, "_name", "").startswith("owl_")
    }
    for node in (node for source in unimported for node in ast.walk(ast.parse(source))):
        match node:
            case ast.Call(
                ast.Name("Counter" | "Gauge" | "Histogram" as kind), [ast.Constant(name), _, *rest]
            ):
                found[name] = {
                    "type": kind.lower(),
                    "labels": sorted(ast.literal_eval(rest[0]) if rest else ()),
                }
    return found
