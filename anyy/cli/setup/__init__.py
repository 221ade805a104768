"""Choosing a model: the dialogue, and what it saves."""
