"""Visual vocabularies and how they are learned."""
