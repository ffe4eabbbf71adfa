"""The `paribus desk` command that shows and changes the daily allowances of CPU time."""

from typing import TYPE_CHECKING

import click

from paribus.cli.options import echo_sanitized
from paribus.errors import Refusal, quoted

if TYPE_CHECKING:
    from apps.jobs.allowances.queries import CpuUsage

# In seconds, this still fits the database's integers.
_MAX_MINUTES = 10_000_000


@click.command("cpu-allowance")
@click.argument("name", metavar="[USER]", required=False)
@click.option("--minutes", type=click.IntRange(1, _MAX_MINUTES), help="The CPU minutes for each UTC day.")
@click.option("--reset", is_flag=True, help="Give USER the site's allowance, or the site its default.")
def cpu_allowance(name: str | None, minutes: int | None, reset: bool) -> None:
    """Show or change the daily CPU time of one account, or of all."""
    from apps.accounts.services import find_user
    from apps.desk.cpu_allowances import set_cpu_allowance
    from apps.jobs.allowances.queries import site_minutes, usage_today

    if minutes and reset:
        raise Refusal("Give either --minutes or --reset.")
    account = None
    if name is not None:
        account = find_user(name)
        if account is None:
            raise Refusal(f"There is no user {quoted(name)}.")
    if minutes or reset:
        set_cpu_allowance(None, account, minutes)
    echo_sanitized(
        f"The site's allowance is {site_minutes():,} min of CPU time for each account and UTC day."
    )
    usages = usage_today(account.pk if account else None)
    for usage in usages:
        echo_sanitized(_describe(usage))
    if account and not usages:
        echo_sanitized(f"{account.username} has used none today.")


def _describe(usage: "CpuUsage") -> str:
    used = f"{usage.username} has used {usage.used_minutes:,.1f} min today"
    if usage.allowed_minutes is None:
        return f"{used}, and has no limit as a maintainer of the site."
    whose = "its own" if usage.has_own_allowance else "the site's"
    waits = " Its uploads wait until the next UTC day." if usage.is_used_up else ""
    return f"{used}, of {whose} allowance of {usage.allowed_minutes:,} min.{waits}"
