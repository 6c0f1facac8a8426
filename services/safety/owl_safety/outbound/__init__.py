"""What goes out to a student: the gate on drafts, and the hotline."""
