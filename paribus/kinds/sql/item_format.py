"""Reading the items and the databases of a text-to-SQL revision."""

from typing import Any, NamedTuple

from paribus.benchmark.dataset import DataFile, Dataset, Item, Listing
from paribus.benchmark.hashing import digest
from paribus.benchmark.items_file import ItemRow, ItemsFile
from paribus.benchmark.manifest import Manifest
from paribus.benchmark.toml_tables import invalid_value, parse_table
from paribus.benchmark.validation import Line
from paribus.errors import Refusal, prefix_errors
from paribus.formats.tables.rows import KEY
from paribus.kinds.item_format import ItemColumns, ItemFormat
from paribus.kinds.sql.databases import find_databases
from paribus.kinds.sql.engines import engine_of
from paribus.kinds.sql.tokens import holds_no_sql, tokens


class SqlColumns(ItemColumns, frozen=True, kw_only=True):
    """The keys that a text-to-SQL manifest may set under `[columns]`, besides those of every kind."""

    evidence: Line | None = None
    database: Line | None = None


class _ResolvedColumns(NamedTuple):
    """The name of the column that has each role in one items file."""

    id: str | None
    question: str
    evidence: str | None
    database: str
    gold: str
    group: str | None
    tags: dict[str, str]


class SqlItemFormat(ItemFormat):
    """Reads items files laid out as BIRD's and Spider's are, and finds the databases that they use."""

    columns_type = SqlColumns
    usual_columns = ("question_id", "id", "question", "evidence", "db_id", "SQL", "query", "difficulty")

    def load(self, manifest: Manifest) -> tuple[Dataset, dict[str, DataFile]]:
        with prefix_errors(manifest.items):
            file = self.open(manifest)
            columns = _find_columns(file, manifest)
            listings = [
                Listing(
                    id=row.required_label(columns.id) if columns.id else None,
                    question=_collapse_whitespace(row.text(columns.question)),
                    database=row.required_label(columns.database),
                )
                for row in file.rows
            ]
        databases = find_databases(manifest, self.protocol, {str(listing.database) for listing in listings})
        dialect = engine_of(self.protocol).dialect
        with prefix_errors(manifest.items):
            items = [
                _read_item(row, listing, columns, databases[listing.database], dialect)
                for row, listing in zip(file.rows, listings, strict=True)
                if listing.database in databases
            ]
        hashes = {name: database.sha256 for name, database in databases.items()}
        return Dataset(items, listings, hashes), databases

    def prompt_parts(self, prompt: Any) -> dict[str, str]:
        return {name.capitalize(): prompt[name] for name in ("question", "evidence") if prompt[name]}

    def parse_gold(self, text: str, item: Item) -> Any:
        if holds_no_sql(text):
            raise Refusal("The proposed gold holds no SQL.")
        return text.strip()

    def gold_cells(self, gold: Any, file: ItemsFile, manifest: Manifest) -> dict[str, Any]:
        return {_find_columns(file, manifest).gold: gold}


def _find_columns(file: ItemsFile, manifest: Manifest) -> _ResolvedColumns:
    """Choose each role's column: the one that the manifest names, or else a conventional one."""
    configured = parse_table(SqlColumns, manifest.columns, "columns")
    if configured.prompt and len(configured.prompt) > 1:
        raise invalid_value("columns", "prompt", "one column", configured.prompt)
    return _ResolvedColumns(
        id=file.optional("id", configured.id, ["question_id", "id", KEY]),
        question=file.require("prompt", configured.prompt or ["question"]),
        evidence=file.optional("evidence", configured.evidence, ["evidence"]),
        database=file.require("database", [configured.database or "db_id"]),
        gold=file.require("gold", [configured.gold] if configured.gold else ["SQL", "query"]),
        group=file.optional("group", configured.group),
        tags=configured.tag_columns(file),
    )


def _read_item(
    row: ItemRow, listing: Listing, columns: _ResolvedColumns, database: DataFile, dialect: str
) -> Item:
    """Build an item. Its hashes ignore the database's name, and gold's comments and white space."""
    text = {
        "question": listing.question,
        "evidence": _collapse_whitespace(row.text(columns.evidence, required=False)),
    }
    gold = row.text(columns.gold)
    if holds_no_sql(gold, dialect):
        raise row.refusal(columns.gold, "holds no SQL")
    tags = {tag: value for tag, column in columns.tags.items() if (value := row.label(column))}
    return Item(
        id=listing.id or str(row.position),
        position=row.position,
        prompt=text | {"database": listing.database},
        gold=gold,
        given_prompt_hash=digest("prompt", text | {"database": database.sha256}),
        given_gold_hash=digest("gold", tokens(gold, dialect)),
        tags=tags | {"database": str(listing.database)},
        group=row.label(columns.group),
    )


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
