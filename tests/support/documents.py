import json

from bs4 import BeautifulSoup


class Document:
    """A page, read as a person would read it."""

    def __init__(self, html):
        self.soup = BeautifulSoup(html, "html.parser")

    def texts(self, selector):
        return [" ".join(each.get_text().split()) for each in self.soup.select(selector)]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def rows(self, table):
        rows = self.soup.select(f"{table} tbody tr")
        return [[" ".join(cell.get_text().split()) for cell in row.select("th, td")] for row in rows]

    def link(self, selector):
        return self.soup.select_one(selector)["href"]

    def figure(self, name):
        """With a colour in place of each token of the stylesheet."""
        source = self.soup.select_one(f"#{name} script").string
        return json.loads(source, object_hook=lambda each: "red" if "token" in each else each)
