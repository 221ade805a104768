"""The Agent Client Protocol, through which editors use the same sessions."""
