"""Descriptors of one picture."""
