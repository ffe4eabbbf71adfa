"""Each account's daily allowance of CPU time. Past it, the account's uploads wait for the next UTC day."""
