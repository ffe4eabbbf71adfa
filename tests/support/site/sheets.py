"""Helpers for tests that start or revise a benchmark from a spreadsheet, through the site's pages."""

import csv
import io
import re

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

QUIZ = """\
id,topic,question,A,B,C,answer
q1,sums,One and one?,two,three,four,A
q2,sums,Two and one?,two,three,four,B
q3,words,The longest word?,a,be,sea,C
q4,words,The shortest word?,a,be,sea,A
"""
# Its gold fits both counting from 1 and counting from 0, and no heading has a usual name.
NUMBERED = """\
Nr,Frage,Wahl1,Wahl2,Wahl3,Lösung
1,Was ist eins und eins?,zwei,drei,vier,1
2,Was ist zwei und eins?,zwei,drei,vier,2
3,Was ist fünf weniger drei?,sechs,zwei,acht,2
"""
_MANIFEST_OR_FLAG = re.compile(r"\[columns\]|\[protocol|--[a-z]|gold_as|extract_gold|manifest|\.toml|\w = ")


def workbook(text):
    """Return CSV as an Excel workbook, with whole numbers stored as numbers."""
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([int(cell) if cell.isdecimal() else cell for cell in row])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def as_upload(content, name="quiz.csv"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def in_plain_words(page):
    assert not _MANIFEST_OR_FLAG.search(page.text()), page.text()
    return page


def start(person, content, name="quiz.csv", path="/desk/new"):
    """Upload an items file, and return the page that follows."""
    return in_plain_words(person.fill(path, file=as_upload(content, name)))


def choices_on(page):
    """Return what a browser would send from a page of choices, with a list for each group of boxes."""
    values = page.form_values()
    for name in ("gold", "context", "tags", "options"):
        if page.soup.select(f"input[name={name}]"):
            values[name] = [box["value"] for box in page.soup.select(f"input[name={name}][checked]")]
    return values


def choose(person, page, **changes):
    """Send a page of choices with some changes, and return the draft or the refusal. None clears a box."""
    values = {name: value for name, value in (choices_on(page) | changes).items() if value is not None}
    return in_plain_words(person.fill(page.path, **values))


def publish(person, draft, settle):
    """Wait for a draft's check, and publish it."""
    assert draft.path.startswith("/drafts/"), draft.text(".fault")
    settle()
    return in_plain_words(person.fill(draft.path, **person.page(draft.path).form_values("form.card")))


def gold_options(draft):
    """Return the option that is marked as gold in each of a draft's sample items, as in "B. drei"."""
    return [text.removesuffix(" gold") for text in draft.texts("#sample li.gold")]
