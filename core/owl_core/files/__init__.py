"""Reading the files that operators edit."""
