"""Codemode: the model writes Python that calls the session's tools."""
