"""What the owner does to Pulse itself: setting up, connecting, checking and backing up."""
