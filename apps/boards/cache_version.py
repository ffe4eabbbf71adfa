"""A version that changes with every write to what boards are drawn from, so that rankings can be cached.

Triggers in the database add a row to `BoardChange` in the transaction of the write itself, so no code can
forget it. They insert rows, and do not raise a counter, so that writers never wait for one another.
"""

from collections.abc import Iterator

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Count, Max

from apps.boards.models import BoardChange
from paribus.benchmark.hashing import short_digest

# The models that a board reads. Where columns are named, only a change to one of them counts.
WATCHED: dict[str, tuple[str, ...]] = {
    "accounts.User": ("username",),
    "benchmarks.Pairing": (),
    "benchmarks.Revision": (),
    "benchmarks.Track": (),
    "jobs.Job": ("state", "created_at", "finished_at", "awaits_labels"),
    "submissions.Correction": (),
    "submissions.Evaluation": (),
    "submissions.EvaluationInvalidation": (),
    "submissions.Event": (),
    "submissions.Exclusion": (),
    "submissions.JudgeAffiliation": (),
    "submissions.Submission": (),
    "submissions.System": (),
}

# A process keeps the figures of an evaluation that it has read, so the database refuses to change them.
_FINAL_COLUMNS = "summary, unchanged, slices, statistics, resampled, verdicts"
# These are final too, except that a removal empties them. No rank or test depends on them.
_ERASABLE_COLUMNS = "outcomes, tallies"
_IS_ERASURE = (
    "length(NEW.outcomes) = 0 AND CAST(NEW.tallies AS text) = '{}' AND EXISTS ("
    "SELECT 1 FROM submissions_submission WHERE id = OLD.submission_id AND removed_at IS NOT NULL)"
)
_FINAL_MESSAGE = "The figures of a scored evaluation are never changed."

_PREFIX = "board_change_"
_MAX_KEPT_CHANGES = 1000
_POSTGRESQL_FUNCTIONS = f"""
CREATE OR REPLACE FUNCTION board_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO boards_boardchange (nonce) VALUES (random());
    RETURN NULL;
END $$;
CREATE OR REPLACE FUNCTION refuse_score_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = '{_FINAL_MESSAGE}';
END $$;
CREATE OR REPLACE FUNCTION refuse_unless_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF {_IS_ERASURE} THEN
        RETURN NEW;
    END IF;
    RAISE integrity_constraint_violation USING MESSAGE = '{_FINAL_MESSAGE}';
END $$
"""
_LIST_TRIGGERS = {
    "sqlite": "SELECT name, tbl_name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname, tgrelid::regclass::text FROM pg_trigger WHERE pg_table_is_visible(tgrelid)",
}


def cache_version() -> object:
    """Return a value that differs from every earlier one if anything that is watched has changed since."""
    # The count notices a transaction that commits after another that has a higher id.
    totals = BoardChange.objects.aggregate(count=Count("id"), last=Max("id"))
    return totals, BoardChange.objects.filter(pk=totals["last"]).values_list("nonce").first()


def prune_changes(using: str = DEFAULT_DB_ALIAS) -> None:
    """Delete old `BoardChange` rows once there are many, so that counting them stays quick."""
    changes = BoardChange.objects.using(using)
    with transaction.atomic(using):
        if changes.count() > _MAX_KEPT_CHANGES:
            newest = changes.create()
            changes.filter(pk__lt=newest.pk).delete()


def install_triggers(using: str = DEFAULT_DB_ALIAS) -> None:
    """Create the triggers, unless the database has exactly these already."""
    connection = connections[using]
    # A trigger's name has a hash of its definition, so one from another release is noticed and replaced.
    definitions = {
        _PREFIX + short_digest(definition): definition
        for definition in _trigger_definitions(connection.vendor)
    }
    if definitions.keys() == _installed_triggers(using).keys():
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        drop_triggers(using)
        if connection.vendor == "postgresql":
            cursor.execute(_POSTGRESQL_FUNCTIONS)
        for name, definition in definitions.items():
            cursor.execute(f"CREATE TRIGGER {name} {definition}")
        BoardChange.objects.using(using).create()


def drop_triggers(using: str) -> None:
    """Remove the triggers, which would keep a migration from changing the columns that they name."""
    connection = connections[using]
    with connection.cursor() as cursor:
        for name, table in _installed_triggers(using).items():
            on_table = f" ON {table}" if connection.vendor == "postgresql" else ""
            cursor.execute(f"DROP TRIGGER {name}{on_table}")


def _installed_triggers(using: str) -> dict[str, str]:
    """Return the table of each of our triggers, by the trigger's name."""
    with connections[using].cursor() as cursor:
        cursor.execute(_LIST_TRIGGERS[connections[using].vendor])
        return {name: table for name, table in cursor.fetchall() if name.startswith(_PREFIX)}


def _trigger_definitions(vendor: str) -> Iterator[str]:
    """Yield each trigger's SQL, from after its name."""
    if vendor == "postgresql":
        differs = "IS DISTINCT FROM"
        record_change = "EXECUTE FUNCTION board_change()"
        refuse = "EXECUTE FUNCTION refuse_score_change()"
        refuse_unless_erasure = "EXECUTE FUNCTION refuse_unless_erasure()"
    else:
        differs = "IS NOT"
        record_change = "BEGIN INSERT INTO boards_boardchange (nonce) VALUES (random()); END"
        refuse = f"BEGIN SELECT RAISE(ABORT, '{_FINAL_MESSAGE}'); END"
        refuse_unless_erasure = (
            f"BEGIN SELECT RAISE(ABORT, '{_FINAL_MESSAGE}') WHERE NOT ({_IS_ERASURE}); END"
        )
    for label, columns in WATCHED.items():
        table = apps.get_model(label)._meta.db_table
        changed = " OR ".join(f"OLD.{column} {differs} NEW.{column}" for column in columns)
        condition = f"WHEN ({changed})" if columns else ""
        events = ["UPDATE"] if columns else ["INSERT", "UPDATE", "DELETE"]
        for event in events:
            yield f"AFTER {event} ON {table} FOR EACH ROW {condition} {record_change}"
    for guarded, action in ((_FINAL_COLUMNS, refuse), (_ERASABLE_COLUMNS, refuse_unless_erasure)):
        yield (
            f"BEFORE UPDATE OF {guarded} ON submissions_evaluation "
            f"FOR EACH ROW WHEN (OLD.scored_at IS NOT NULL) {action}"
        )
