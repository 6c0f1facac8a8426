"""Channels to the outside: protocol only, no policy."""
