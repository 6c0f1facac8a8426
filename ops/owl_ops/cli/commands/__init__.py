"""One module per `owl` command, each with a click command named `command`."""
