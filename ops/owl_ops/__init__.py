"""The `owl` command and the operator's console."""
