"""Benchmarks, and their revisions, items, protocols, tracks and gold runs."""
