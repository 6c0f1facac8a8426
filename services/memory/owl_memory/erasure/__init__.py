"""Making room when Redis fills, and watching the disk."""
