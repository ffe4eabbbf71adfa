"""The site's commands. Each sets Django up only once it is run, so `--help` touches nothing."""
