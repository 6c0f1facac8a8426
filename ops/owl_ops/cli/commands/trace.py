import click

from owl_core.clock import beijing_time
from owl_ops.output import format_option, print_json, print_table
from owl_ops.privacy import BadAccount
from owl_ops.privacy.rights import trace_person
from owl_ops.storage.redis_access import operator, with_store

NOTHING = (
    "No message of theirs has arrived in the last three days, or since they were erased. If they did write,\n"
    "QQ was away, or it was in a group that she does not serve or without an @ of her. See `owl status`."
)


@click.command()
@click.argument("qq_number")
@format_option
def command(qq_number: str, form: str) -> None:
    """What became of a person's recent messages, without their words. It is audited."""
    messages = with_store(lambda _, store: trace_person(store, qq_number, operator()), BadAccount)
    if form == "json":
        print_json(
            [{"arrived": each.arrived, "steps": [step._asdict() for step in each.steps]} for each in messages]
        )
        return
    rows = [
        [
            f"{beijing_time(message.arrived):%m-%d %H:%M:%S}" if step.stage == "arrived" else "",
            f"+{step.at - message.arrived:.1f} s",
            step.stage,
            step.outcome,
        ]
        for message in messages
        for step in message.steps
    ]
    print_table([["Beijing time", "after", "step", "outcome"], *rows]) if rows else click.echo(NOTHING)
