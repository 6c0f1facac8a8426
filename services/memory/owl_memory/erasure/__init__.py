"""Removing data: rewriting Redis's files, and making room when it fills."""
