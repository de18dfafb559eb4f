"""A clip's planes on the device, to and from RGB."""
