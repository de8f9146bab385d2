"""Descriptors of pictures, motion and sound."""
