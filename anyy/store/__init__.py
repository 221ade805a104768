"""`state.db` and `objects/`. All SQL is in this package."""
