"""One module per command, found by `main`. Each imports its libraries late, to keep `--help` quick."""
