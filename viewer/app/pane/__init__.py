"""A pane: one picture, its edit and its view, drawn in a part of the window."""
