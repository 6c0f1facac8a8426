"""The local crisis detector: rules and a small trained classifier, offline."""

from owl_safety.risk.detector.assess import Assessment, Detector

__all__ = ["Assessment", "Detector"]
