"""Filters, built-in and users' own: finding, parsing, binding and running them."""
