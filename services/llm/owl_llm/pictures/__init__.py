"""Turns a message's pictures into text, which is all that the rest of OWL ever sees of them."""
