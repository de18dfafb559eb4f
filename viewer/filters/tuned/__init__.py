"""Faster ways to run the built-in filters. Each gives the result of the plain kernel that names it."""
