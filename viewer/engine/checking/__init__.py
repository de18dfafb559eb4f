"""`clview check`: finds what is wrong with a kernel."""
