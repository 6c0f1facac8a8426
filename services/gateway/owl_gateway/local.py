"""The channel inside a process, for other packages."""

from owl_gateway.channels.terminal import Incoming, LocalChannel

__all__ = ["Incoming", "LocalChannel"]
