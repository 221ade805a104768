"""Tools: how they are defined, permitted and run."""
