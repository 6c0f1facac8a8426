import click
import structlog

from owl_core.files.reloading import standing_fault
from owl_core.logs import configure_logs
from owl_ops import assembly
from owl_ops.config.settings import EVERYTHING, read_layers, slips
from owl_ops.config.tolerance import emptied_by_compose, settings_despite_faults
from owl_ops.health.missing import AT_START, missing_from_settings


@click.command()
@click.argument("service", type=click.Choice(EVERYTHING))
@click.argument("others", type=click.Choice(EVERYTHING), nargs=-1)
def command(service: str, others: tuple[str, ...]) -> None:
    """Run a service or the console, as compose does. Several share the process."""
    settings, faults = settings_despite_faults(read_layers())
    names = list(dict.fromkeys((service, *others)))
    configure_logs(settings.log_level)
    for slip in slips():
        structlog.get_logger().warning("setting_ignored", problem=slip)
    _reported_while_held = standing_fault("settings", [*faults, *emptied_by_compose(settings)])

    def announce(running: assembly.Assembly, port: int) -> None:
        structlog.get_logger().info(
            "serving", service=" ".join(names), http_port=port, onebot_port=running.onebot_port
        )
        for lack in filter(None, (missing_from_settings(name, settings) for name in names)):
            structlog.get_logger().warning(lack, advice=AT_START[lack])

    assembly.serve(settings, names, announce)
