"""The search page and its JSON API: a thin front over the Python API. Needs the `web` extra."""
