"""The HTTP API, under /api/v1. Its routes and fields are public: they may be added to, and not changed."""
