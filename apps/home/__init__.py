"""The pages about the whole site: its home page, and "How ranking works"."""
