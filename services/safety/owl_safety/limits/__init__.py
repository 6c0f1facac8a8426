"""Live limits, budgets and the queue for turns."""
