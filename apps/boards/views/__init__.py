"""The pages. Each parses its address, calls the read side and renders."""
