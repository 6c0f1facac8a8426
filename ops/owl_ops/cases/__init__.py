"""Reading cases for staff: search, and the term report."""
