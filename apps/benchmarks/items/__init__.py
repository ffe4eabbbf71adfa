"""Reads a revision's items: a few of them, one column of all of them, or the whole dataset."""
