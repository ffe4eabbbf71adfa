"""Judges, and the judgments that they give. None ever comes from a submitter."""
