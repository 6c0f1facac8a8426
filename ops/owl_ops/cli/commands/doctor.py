import asyncio

import click

from owl_ops.config.settings import Settings, read_layers, settings_from
from owl_ops.health.checkup import examine


@click.command()
@click.option("--test-page", is_flag=True, help="Also send a test page to everyone on call and the backup.")
def command(test_page: bool) -> None:
    """Check the set-up and every service, and say how to mend what is wrong."""
    if not asyncio.run(_report(settings_from(read_layers()), test_page)):
        raise SystemExit(1)


async def _report(settings: Settings, test_page: bool) -> bool:
    findings = [finding.show() async for finding in examine(settings, test_page=test_page)]
    return all(finding.status != "fail" for finding in findings)
