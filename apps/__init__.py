"""The site. An app imports only from the layers below it, which pyproject.toml lists."""
