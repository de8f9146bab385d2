"""Presets and mrjob configuration files, installed so that the library can read them."""
