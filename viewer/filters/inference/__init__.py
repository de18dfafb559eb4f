"""Works out what a kernel's arguments and launch are, where its file does not say. No driver."""
