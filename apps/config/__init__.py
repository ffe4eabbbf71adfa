"""Settings, addresses and the web process."""
