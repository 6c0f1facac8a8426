import click
import structlog

from owl_core.logs import configure_logs
from owl_ops import assembly
from owl_ops.config.settings import EVERYTHING, load_settings
from owl_ops.storage.redis_access import redis_url


@click.command()
@click.argument("service", type=click.Choice(EVERYTHING))
def command(service: str) -> None:
    """Run one service or the console, as compose does."""
    settings = load_settings()
    configure_logs(settings.log_level)

    def announce(running: assembly.Assembly, port: int) -> None:
        structlog.get_logger().info(
            "serving", service=service, http_port=port, onebot_port=running.onebot_port
        )

    with redis_url(settings) as url:
        assembly.run(assembly.serve(settings, url, [service], announce))
