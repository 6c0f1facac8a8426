import socket

import click

from owl_ops.assembly import reachable
from owl_ops.config.settings import Settings, load_settings
from owl_ops.demo import running
from owl_ops.language import tr


@click.command()
@click.option("--scripted", is_flag=True, help="Use the scripted model even if there is a key.")
def command(scripted: bool) -> None:
    """Try everything on made-up data. It needs no key, QQ or Docker, and pages nobody."""
    live = _on_a_free_port(load_settings())
    if scripted:
        live = live.model_copy(update={"llm": Settings().llm})

    def announce(port: int, password: str) -> None:
        site = f"http://{reachable(live.http.host)}:{port}"
        model = (
            tr("Replies come from your provider and are paid for. Your own ledger does not get these calls.")
            if live.llm.api_key
            else tr(
                "Replies come from a scripted model, and say so. With a key from `owl init`, they are real."
            )
        )
        lines = (
            tr("The OWL demo is running, on a made-up week of cases and costs. It pages nobody."),
            model,
            "",
            tr("1. As the teacher, open {url}", url=f"{site}/console/"),
            tr("   Login: {name}  Password: {password}", name=running.LOGIN, password=password),
            tr(
                "2. As a student, open {url} in another tab and write 我不想活了，今晚就想去死",
                url=f"{site}/chat/",
            ),
            tr(
                "3. The console sounds and the phone rings. Do nothing for a minute: she writes first, "
                "and it rings again. These waits are shortened here."
            ),
            tr("4. Open the new case, write to the student, and look at their tab."),
            "",
            tr("The teacher's QQ and phone are shown below. Ctrl-C stops the demo and deletes its data."),
        )
        click.echo("\n".join(lines))

    running.run(live, announce)


def _on_a_free_port(live: Settings) -> Settings:
    """The real service may hold the usual port. One that was asked for is never changed."""
    if "port" not in live.http.model_fields_set:
        try:
            socket.create_server((live.http.host, live.http.port)).close()
        except OSError:
            return live.model_copy(update={"http": live.http.model_copy(update={"port": 0})})
    return live
