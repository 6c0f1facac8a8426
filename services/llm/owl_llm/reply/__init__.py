"""From a model's raw text to a draft."""
