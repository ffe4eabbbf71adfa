"""What is only ever added to: the audit log, and the base of every row that never changes."""
