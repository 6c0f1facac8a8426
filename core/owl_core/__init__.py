"""What every service shares: events, the bus, settings, logs and metrics."""
