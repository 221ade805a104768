"""The built-in tools. Every tool defined in a module of this package is offered."""
