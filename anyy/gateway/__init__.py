"""The gateway: JSON-RPC over WebSocket, in front of the actors."""
