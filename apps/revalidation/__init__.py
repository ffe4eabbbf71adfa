"""Publishing a revision, and the rescoring that follows."""
