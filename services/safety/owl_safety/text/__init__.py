"""Reading Chinese by its wording: one spelling for patterns, and what a message asks for."""
