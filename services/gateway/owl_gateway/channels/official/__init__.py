"""QQ through its official bot API."""
