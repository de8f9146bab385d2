"""From an event's words to a query of concepts, and from concept scores to the event's."""
