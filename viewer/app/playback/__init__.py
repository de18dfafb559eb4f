"""Playing and stepping through clips."""
