"""Markdown as styled lines."""
