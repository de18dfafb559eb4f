"""Runs a user's kernel in a sandbox: the trial before its first use, and `clview check`."""
