"""The stages that a picture goes through, each a `Source`. The window and the export share them."""
