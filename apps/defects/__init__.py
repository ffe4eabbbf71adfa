"""The ledger of what is wrong with a benchmark."""
