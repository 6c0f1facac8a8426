"""Bringing in a person: the episode, its records, pages, and who is on duty."""
