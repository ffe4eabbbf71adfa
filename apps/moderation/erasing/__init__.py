"""Erasing what an upload or an account has left behind. Each module knows one kind of place."""
