"""Chat services through which a paired user reaches sessions, and they reach the user."""
