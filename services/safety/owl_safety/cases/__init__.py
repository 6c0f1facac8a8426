"""Bringing in a person: case records, pages, and what staff can do about them."""
