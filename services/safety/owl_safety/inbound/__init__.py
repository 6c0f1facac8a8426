"""A message on its way in: commands, admission and screening."""
