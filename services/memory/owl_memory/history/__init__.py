"""A conversation's record, and how it is stored."""
