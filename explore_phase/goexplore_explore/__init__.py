"""Explore workers, learned bonuses and the scorer worker."""
