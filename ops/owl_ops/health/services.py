"""What `owl doctor` says of each service: whether it runs, and what its own checks find."""

from collections.abc import AsyncIterator

from owl_core.runtime.heartbeat import Heartbeat, live_heartbeats
from owl_core.store import Store
from owl_ops.config.settings import EVERYTHING, SERVICES, Settings
from owl_ops.health.asking import ask
from owl_ops.health.channels import CHANNEL_NAMES, OFFLINE
from owl_ops.health.finding import Finding
from owl_ops.health.overview import CLOCK_JUMPED, overview
from owl_ops.health.own_checks import HOLD_SECRETS, OwnChecks
from owl_ops.language import tr, translatable


async def examine_services(
    settings: Settings, store: Store | None, *, test_page: bool
) -> AsyncIterator[Finding]:
    """A running service checks itself. One that is not is checked here, if its secrets are here."""
    heartbeats = await live_heartbeats(store) if store else []
    running = {name for heartbeat in heartbeats for name in heartbeat.services}
    if store and (running or settings.container_services):
        for finding in (*_states(settings, heartbeats), *await _traffic(settings, store)):
            yield finding
    elif store:
        yield Finding("ok", "services", tr("not running; `owl up` starts them"))
    for name in HOLD_SECRETS:
        if store and name in running:
            findings = await ask(store, name, test_page=test_page)
        elif name in (settings.container_services or SERVICES):
            findings = await OwnChecks(settings, store).run(name, test_page=test_page)
        else:
            text = tr(
                "It cannot be asked, so its secrets were not checked. "
                "`docker compose run --rm {name} owl doctor` checks them.",
                name=name,
            )
            findings = [Finding("warn", name, text)]
        for finding in findings:
            yield finding


def _states(settings: Settings, heartbeats: list[Heartbeat]) -> list[Finding]:
    findings = []
    for name in EVERYTHING:
        own = [heartbeat for heartbeat in heartbeats if name in heartbeat.services]
        # A channel that is offline has a line of its own.
        if faults := sorted({fault for each in own for fault in each.faults} - CHANNEL_NAMES.keys()):
            text = tr("It is running, but fails a check: {checks}. See its log.", checks=", ".join(faults))
            findings.append(Finding("fail", name, text))
        elif own:
            findings.append(Finding("ok", name, tr("running")))
        elif settings.container_services:
            text = tr(
                "It is not running. Run `docker compose up -d`. If it stops again, "
                "`docker compose logs {name}` says why.",
                name=name,
            )
            findings.append(Finding("fail", name, text))
        elif name in SERVICES:  # Without compose, the console is the operator's choice.
            text = tr("It is not running. Start it with `owl serve {name}`.", name=name)
            findings.append(Finding("fail", name, text))
    return findings


async def _traffic(settings: Settings, store: Store) -> list[Finding]:
    state = await overview(settings, store)
    findings = [
        Finding("ok", CHANNEL_NAMES[name], tr("online"))
        if online
        else Finding("warn", CHANNEL_NAMES[name], tr(OFFLINE[name]))
        for name, online in state.channels.items()
        if state.services["gateway"].replicas
    ]
    if jump := state.clock_jump_seconds:
        findings.append(Finding("warn", translatable("clock"), tr(CLOCK_JUMPED, seconds=f"{jump:+}")))
    if state.dead_letters:
        text = tr("{count} dead letters. See `owl dead-letters`.", count=state.dead_letters)
        findings.append(Finding("warn", "streams", text))
    return findings
