"""What outlasts the history: facts, worries and summaries."""
