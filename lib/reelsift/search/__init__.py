"""Scorers: from a query and one part of the collection to ranked shots."""
