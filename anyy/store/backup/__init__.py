"""Backing up a profile as one ZIP file, and restoring it. Both run outside the gateway."""
