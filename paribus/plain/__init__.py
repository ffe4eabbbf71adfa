"""What the kinds share whose answers are values, and are not run: fields, choice and judged."""
