"""What services agree on: events, payloads and shared keys. Stored data bears these shapes."""
