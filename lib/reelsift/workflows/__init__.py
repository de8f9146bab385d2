"""Which jobs to run, in what order, and what their tasks do."""
