"""One package or module for each way of reaching people. `owl_gateway.channel` has the protocol."""
