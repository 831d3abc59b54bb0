"""Tasks and waits: how they are found, created, changed and explained, and what evidence does to them."""
