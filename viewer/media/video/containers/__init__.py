"""Compressed video in containers, through PyAV. Only `structure` may be imported without loading PyAV."""
