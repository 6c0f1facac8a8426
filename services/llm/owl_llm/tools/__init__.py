"""What the model may look up during a turn."""
