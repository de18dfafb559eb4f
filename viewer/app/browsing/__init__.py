"""Going through many files: the filmstrip, flags, the trash, and pasting an edit."""
