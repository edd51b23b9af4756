"""The `goexplore` command and its launchers."""
