"""Work that needs a simulator, which never runs in the API process."""
