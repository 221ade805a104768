"""One module for each subcommand, holding its `command`. Only the one in use is imported."""
