"""Measurements, each run as `python -m bench.NAME` in the environment of `make test`."""
