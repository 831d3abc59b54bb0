"""What Pulse says, and when it keeps silent."""
