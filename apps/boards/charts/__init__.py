"""plotly figures as plain data, each with its numbers in a table."""
