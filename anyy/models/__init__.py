"""Talking to models: one module for each wire API, and the embedded model."""
