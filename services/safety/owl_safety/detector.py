"""The local crisis detector, for other packages."""

from owl_safety.risk.detector import Assessment, Detector

__all__ = ["Assessment", "Detector"]
