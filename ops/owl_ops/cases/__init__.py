"""The term report on cases."""
