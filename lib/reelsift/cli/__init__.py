"""The command line: a thin front over Collection."""
