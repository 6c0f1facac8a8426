"""The `owl` command. Each subcommand is imported only when it is used."""

import importlib
import os
import pkgutil
import sys

import click

from owl_ops.cli import commands


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(
            f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> object:
        from owl_core.logs import configure_logs

        configure_logs("warning")
        try:
            return super().invoke(ctx)
        except Exception as error:
            from redis.exceptions import RedisError

            from owl_core.errors import SetupError
            from owl_ops.language import Refusal
            from owl_ops.output import printable

            if isinstance(error, Refusal):
                raise click.ClickException(printable(str(error))) from None
            if isinstance(error, RedisError):
                message = f"Redis cannot be used ({type(error).__name__}). Run `owl doctor` to see why."
            elif isinstance(error, OSError) and error.filename:
                message = f"{error.filename}: {error.strerror}"
            elif isinstance(error, SetupError):
                message = str(error)
            else:
                raise
            click.echo(f"owl: {message}", err=True)
            ctx.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="owl-companion")
def owl() -> None:
    """OWL, a QQ companion bot for high-school students.

    Exit status: 0 on success, 1 when a check finds a fault, 2 on bad usage or settings.
    """


def main() -> None:
    # Set before numpy loads: a pool of BLAS threads costs memory and wins nothing on small matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    owl(prog_name="owl")
