"""Benchmarks. Run one as `python -m benchmarks.NAME`; docs/benchmarks.md lists them."""
