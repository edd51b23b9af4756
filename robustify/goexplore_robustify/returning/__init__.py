"""Go-Explore without restoring state: a policy follows stored routes of cells from the start."""
