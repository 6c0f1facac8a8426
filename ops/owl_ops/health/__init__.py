"""How the installation is doing, for `owl doctor`, `owl status` and the console."""
