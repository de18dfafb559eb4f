"""What the window shows: a draft at once, and the exact pixels soon after."""
