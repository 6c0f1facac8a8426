"""Reading streams: claims, order, retries and dead letters."""
