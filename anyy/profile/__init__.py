"""A profile's files: settings, keys, roles, memory and skills."""
