"""The base class that reads a kind's items from a maintainer's file, shows them, and corrects gold."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, count, repeat
from string import ascii_uppercase
from typing import Any, ClassVar

from paribus.benchmark.dataset import DataFile, Dataset, Item, Listing
from paribus.benchmark.items_file import ItemsFile
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.protocol import Protocol
from paribus.benchmark.toml_tables import TomlTable, parse_table
from paribus.benchmark.validation import Line, NameOrNames, Names
from paribus.errors import Refusal, prefix_errors, quoted
from paribus.formats.tables.rows import KEY
from paribus.values import as_structure, normalize_newlines, to_text

QUESTION = "question"

# A further column of the prompt cannot take one of these names, which a prompt or its export uses.
_RESERVED_NAMES = {QUESTION, "options", "labels", "id", "position"}


class ItemColumns(TomlTable, frozen=True, kw_only=True):
    """The keys under `[columns]` that every kind has."""

    id: Line | None = None
    prompt: NameOrNames | None = None
    gold: Line | None = None
    group: Line | None = None
    tags: Names | None = None

    def tag_columns(self, file: ItemsFile) -> dict[str, str]:
        """Return the column of each tag. By default, the only tag is difficulty, if the file has it."""
        names = self.tags
        if names is None:
            names = ["difficulty"] if file.find(["difficulty"]) else []
        return {name: file.require("tags", [name]) for name in names}

    def gold_column(self, file: ItemsFile) -> str:
        return file.require("gold", [self.gold or "gold"])


class ItemFormat:
    """Reads, shows and corrects the items of one kind of benchmark.

    In this base class, an item is a row with a prompt and gold, which is text or a list of texts.
    """

    columns_type: ClassVar[type[ItemColumns]] = ItemColumns
    """The keys that a manifest may have under `[columns]`."""
    usual_columns: ClassVar[Sequence[str]] = (
        "id",
        "prompt",
        "question",
        "gold",
        "answer",
        "options",
        "choices",
    )
    """Names that tell a table's headings from its title rows."""

    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol

    # Reading a revision.

    def open(self, manifest: Manifest) -> ItemsFile:
        """Open the manifest's items file, using the columns that the manifest names to find its headings."""
        named_columns = []
        for value in manifest.columns.values():
            named_columns += value if isinstance(value, list) else [value]
        return ItemsFile(manifest.items, [*self.usual_columns, *map(str, named_columns)])

    def load(self, manifest: Manifest) -> tuple[Dataset, dict[str, DataFile]]:
        """Read the items, and find the data files that they use."""
        if manifest.databases or manifest.only_databases is not None:
            raise Refusal(f"{manifest.path}: a benchmark of the kind {self.protocol.kind} has no databases.")
        with prefix_errors(manifest.items):
            return self.read_items(self.open(manifest), manifest.columns), {}

    def read_items(self, file: ItemsFile, columns_table: Mapping[str, Any]) -> Dataset:
        """Build a dataset from an items file, as the manifest's `[columns]` table describes it."""
        columns = parse_table(ItemColumns, columns_table, "columns")
        gold_column = columns.gold_column(file)
        for row in file.rows:
            if as_structure(row.values.get(gold_column)) in (None, "", []):
                raise row.refusal(gold_column, "is empty")
        return build_dataset(file, columns, [text_or_structure(row.values[gold_column]) for row in file.rows])

    def check_items(self, items: Sequence[Item]) -> None:
        """Refuse items that were read under another protocol, if this one cannot score them."""

    # Showing an item.

    def prompt_parts(self, prompt: Any) -> dict[str, str]:
        """Return a prompt as headings and their text, with the question first."""
        parts = {}
        for name, value in prompt.items():
            heading = name.replace("_", " ").capitalize()
            if value and isinstance(value, str):
                parts[heading] = value
            elif value and name != "labels":
                parts[heading] = _labelled_list(value, prompt.get("labels"))
        return parts

    def gold_text(self, item: Item) -> str:
        return to_text(item.gold)

    # Correcting gold.

    def parse_gold(self, text: str, item: Item) -> Any:
        """Parse the text that a maintainer typed as an item's corrected gold."""
        return text_or_structure(text.strip())

    def gold_cells(self, gold: Any, file: ItemsFile, manifest: Manifest) -> dict[str, Any]:
        """Return the cells, by column, that give a row of an items file this gold."""
        return {parse_table(ItemColumns, manifest.columns).gold_column(file): gold}

    def corrected_columns(self, columns_table: Mapping[str, Any]) -> dict[str, Any]:
        """Return the `[columns]` table for a file whose every row has been given its `gold_cells`."""
        return dict(columns_table)


def build_dataset(
    file: ItemsFile,
    columns: ItemColumns,
    gold_values: Sequence[Any],
    prompt_extras: Iterable[Mapping[str, Any]] | None = None,
) -> Dataset:
    """Make an item of each row, given each row's gold and whatever its prompt holds besides text."""
    question_column, *other_columns = (
        file.require("prompt", [name]) for name in columns.prompt or ["prompt"]
    )
    id_column = file.optional("id", columns.id, ["id", KEY])
    group_column = file.optional("group", columns.group)
    tag_columns = columns.tag_columns(file)
    if reserved := _RESERVED_NAMES.intersection(other_columns):
        raise Refusal(f"the column {quoted(reserved.pop())} can only be the first of the prompt.")

    questions = _texts_in(file, question_column)
    for row, question in zip(file.rows, questions, strict=True):
        if not question.strip():
            raise row.refusal(question_column, "is empty")
    prompts = [{QUESTION: question} for question in questions]
    for column in other_columns:
        for prompt, text in zip(prompts, _texts_in(file, column), strict=True):
            prompt[column] = text
    if prompt_extras is not None:
        for prompt, extra in zip(prompts, prompt_extras, strict=True):
            prompt |= extra

    given_ids = file.labels(id_column, required=True)
    positions = [row.position for row in file.rows]
    ids = map(str, given_ids if id_column else positions)
    tags = _tags_by_row(file, tag_columns)
    items = list(map(Item, ids, positions, prompts, gold_values, tags, file.labels(group_column)))
    return Dataset(items, list(map(Listing, given_ids, questions)), {})


def _tags_by_row(file: ItemsFile, tag_columns: Mapping[str, str]) -> Iterable[dict[str, str]]:
    """Return each row's tags that are not blank. Rows with the same tags share one dict of them."""

    @cache
    def tags_of(*values: str | None) -> dict[str, str]:
        return {tag: value for tag, value in zip(tag_columns, values, strict=True) if value}

    return map(tags_of, *map(file.labels, tag_columns.values())) if tag_columns else repeat({})


def text_or_structure(cell: Any) -> Any:
    """Return a cell as a list or an object if it is one or is written as one, and otherwise as text."""
    value = as_structure(cell)
    return value if isinstance(value, list | dict) else normalize_newlines(to_text(value))


def _texts_in(file: ItemsFile, column: str) -> list[str]:
    return ["" if cell is None else normalize_newlines(to_text(cell)) for cell in file.cells(column)]


def _labelled_list(options: Sequence[str], labels: Sequence[str] | None) -> str:
    """Write each option on a new line after its label. The labels are A, B, C and so on by default."""
    usual_labels = chain(ascii_uppercase, map(str, count(26)))
    return "".join(f"\n{label}. {text}" for label, text in zip(labels or usual_labels, options, strict=False))
