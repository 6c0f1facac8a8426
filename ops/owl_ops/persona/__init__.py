"""Tools for whoever edits a persona."""
