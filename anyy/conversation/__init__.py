"""Values and rules, free of I/O."""
