"""From screened messages to a turn, and from its receipt to history."""
