"""Moving a whole run from one service to another."""
