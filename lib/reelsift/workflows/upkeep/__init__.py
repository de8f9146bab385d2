"""Keeping a store sound over the years: compacting, verifying, undoing, and the nightly run."""
