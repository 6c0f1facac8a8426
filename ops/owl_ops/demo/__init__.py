"""`owl demo`: the real services on made-up data."""
