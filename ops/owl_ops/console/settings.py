"""The CONSOLE section."""

from pydantic import Field

from owl_core.settings import Section
from owl_gateway.channels.web.settings import Networks


class ConsoleSettings(Section):
    session_hours: float = Field(12, gt=0, le=720, description="How long a login to the console lasts")
    trusted_proxies: Networks = Field(
        (), description='Proxies whose X-Forwarded-For is believed, such as ["127.0.0.1", "10.0.0.0/8"]'
    )
