"""Intervals and paired tests. Where items are grouped, the group is the independent unit."""
