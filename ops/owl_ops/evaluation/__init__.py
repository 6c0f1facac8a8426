"""Regression cases, played through the real services in isolation."""
