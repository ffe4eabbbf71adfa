"""The maintainer's desk: publishing revisions, rescoring, invalidating and restoring."""
