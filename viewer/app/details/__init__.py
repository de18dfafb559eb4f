"""Cards of facts: about the picture, and about the device."""
