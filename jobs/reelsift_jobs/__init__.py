"""The mrjob programs: one per shape of data flow."""
