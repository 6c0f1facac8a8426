"""Reading Word and PDF files. This runs in a process of its own, and imports little."""
