"""The result beside its original, or beside a second picture."""
