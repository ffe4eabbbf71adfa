"""The settings of a benchmark and of the site: the services that change them, and their forms."""
