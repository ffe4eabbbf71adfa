"""The `paribus desk` commands that remove a submission and suspend an account."""

import click

from apps.cli.desk.options import RECORD_ID, reason_option
from paribus.cli.options import echo_sanitized


@click.command("remove")
@click.argument("number", metavar="SUBMISSION", type=RECORD_ID)
@reason_option
def remove(number: int, reason: str) -> None:
    """Erase a submission for good, leaving a numbered placeholder."""
    from apps.moderation.services import remove_submission

    if remove_submission(None, number, reason):
        echo_sanitized(f"Removed submission {number}. Backups made before now still hold it.")
    else:
        echo_sanitized(f"Submission {number} was removed already.")


@click.command("suspend")
@click.argument("name", metavar="USER")
@click.option("--lift", is_flag=True, help="Let a suspended user sign in again.")
@click.option("--reason", default="", help="Only the site's maintainers see it.")
def suspend(name: str, lift: bool, reason: str) -> None:
    """End a user's sessions and tokens, and cancel their waiting work."""
    from apps.moderation import services

    if lift:
        echo_sanitized(f"{services.lift_suspension(None, name, reason)} can sign in again.")
    else:
        user = services.suspend(None, name, reason)
        echo_sanitized(f"{user} is suspended. To undo it: paribus desk suspend {user} --lift")
