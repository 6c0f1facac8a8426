"""The channel inside a process, for other packages."""

from owl_gateway.channels.terminal import LocalChannel, LocalMessage

Incoming = LocalMessage  # Its released name.

__all__ = ["Incoming", "LocalChannel", "LocalMessage"]
