"""The files that users bring and hand in."""
