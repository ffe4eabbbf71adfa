"""Removing submissions, and suspending and deleting accounts."""
