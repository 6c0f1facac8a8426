"""What safety remembers about a student, apart from their case."""
