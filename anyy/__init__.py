"""A personal AI agent whose conversations are never lost and can always be steered."""

__version__ = "0.1.0"
