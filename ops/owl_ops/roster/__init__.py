"""Taking in the school's own list of students."""
