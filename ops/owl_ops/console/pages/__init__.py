"""One module for each part of the console. Who may see what is decided in service.py."""
