"""What every channel shares: intake, delivery and the outage line."""
