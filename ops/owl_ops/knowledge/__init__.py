"""Taking in the school's documents, and keeping topic pages from them."""
