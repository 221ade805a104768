"""Front ends. They reach sessions only through the client."""
