"""The archive service: the only part that opens the database."""
