"""The operator's pages. Nothing is imported here, so that reading the settings stays light."""
