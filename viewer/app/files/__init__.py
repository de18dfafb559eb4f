"""Opening, stepping through and saving files, and keeping their unsaved edits."""
