"""anyy against its peers: `python -m benchmarks.peers`."""
