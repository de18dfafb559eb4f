"""Faster ways to run the built-in filters. A filter's `@tuned` line names its function here."""
