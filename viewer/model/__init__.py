"""Values and arithmetic: edits, views, geometry and filter declarations. No driver, no decoder."""
