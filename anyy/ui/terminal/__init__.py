"""The terminal UI. Events build a `View`, widgets draw it, and keys become requests."""
