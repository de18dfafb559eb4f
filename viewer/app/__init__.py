"""The viewer itself: its loop, bindings, panel and tools."""
