"""One running process, and its health."""

from owl_core.errors import StartupError
from owl_core.runtime.process import Runtime

__all__ = ["Runtime", "StartupError"]
