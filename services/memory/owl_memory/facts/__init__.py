"""Lasting facts and summaries, which the small model writes."""
