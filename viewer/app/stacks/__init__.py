"""Stacks and layers in the window: a slider for each axis, projections and composites."""
