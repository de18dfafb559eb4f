"""Errors, limits, geometry and other small values that every package uses. No driver, no decoder."""
