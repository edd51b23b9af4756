"""Turn trajectories into policies. Pool processes import this package, so it loads no torch."""
