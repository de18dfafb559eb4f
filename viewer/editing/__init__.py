"""The immutable edit and view, their geometry, and recipes. No driver, no decoder."""
