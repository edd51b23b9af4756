"""One run in memory: its cells, leases and merging."""
