"""Running SQL safely, and comparing its results."""
