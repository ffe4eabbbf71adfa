"""Scoring on this machine, with no server."""
