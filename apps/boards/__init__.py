"""The read side: standing, ranks, and the pages that show them."""
