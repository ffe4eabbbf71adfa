"""The `paribus desk` commands that remove submissions and defect reports, and close accounts."""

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


@click.command("remove-defect")
@click.argument("number", metavar="ID", type=RECORD_ID)
@reason_option
def remove_defect(number: int, reason: str) -> None:
    """Erase a defect report for good, with its trials."""
    from apps.moderation.services import remove_report

    remove_report(None, number, reason)
    echo_sanitized(f"Removed defect report {number}. Backups made before now still hold it.")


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


@click.command("delete-account")
@click.argument("name", metavar="USER")
def delete_account(name: str) -> None:
    """Erase a suspended account for good, with its entries and its unconfirmed defect reports."""
    from apps.moderation.services import delete_suspended_account

    user = delete_suspended_account(None, name)
    echo_sanitized(f"The account is now {user}. Backups made before now still hold it.")
