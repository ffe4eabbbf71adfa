"""A parsed HTML page, from which tests read text, tables, forms and charts by CSS selector."""

import json
import re

from bs4 import BeautifulSoup


class Document:
    """An HTML page. Its methods return text with whitespace collapsed, as a browser shows it."""

    def __init__(self, html):
        self.soup = BeautifulSoup(html, "html.parser")

    def texts(self, selector):
        return [" ".join(element.get_text().split()) for element in self.soup.select(selector)]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def rows(self, table):
        rows = self.soup.select(f"{table} tbody tr")
        return [[" ".join(cell.get_text().split()) for cell in row.select("th, td")] for row in rows]

    def link(self, selector):
        return self.soup.select_one(selector)["href"]

    def form_values(self, selector="main form"):
        """Return what a browser would send if the form were left as it is."""
        values = {}
        for control in self.soup.select_one(selector).select("input, select, textarea"):
            if control.name == "select":
                option = control.select_one("option[selected]") or control.select_one("option")
                values[control["name"]] = option["value"]
            elif control.name == "textarea":
                values[control["name"]] = control.get_text().removeprefix("\n").replace("\n", "\r\n")
            elif control.get("type") in ("checkbox", "radio"):
                if control.has_attr("checked"):
                    values[control["name"]] = control.get("value", "on")
            elif control.get("type") != "file":
                values[control["name"]] = control.get("value", "")
        return values

    def field_errors(self):
        """Return the error message that is shown beside each field, by the field's name."""
        return {
            fault["id"].removeprefix("id_").removesuffix("_error"): fault.get_text()
            for fault in self.soup.select(".field .fault[id]")
        }

    def figure(self, name):
        """Return a chart's Plotly JSON, with a real colour in place of each reference to the stylesheet."""
        source = self.soup.select_one(f"#{name} script").string
        return json.loads(source, object_hook=lambda value: "red" if "token" in value else value)

    def bars(self, table, part=".fill"):
        """Return where each bar of a table starts and how long it is, in percent of the axis."""
        spans = self.soup.select(f"{table} .bar {part}")
        return [tuple(map(float, re.findall(r"([\d.]+)%", span["style"]))) for span in spans]
