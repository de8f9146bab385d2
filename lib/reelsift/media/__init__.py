"""Decoding, sampling, shot boundaries and query pictures."""
