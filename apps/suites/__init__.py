"""Suites, which rank systems by their mean score on several benchmarks."""
