"""Calls to a model, and their metering."""
