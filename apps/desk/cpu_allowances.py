"""Changing the daily allowance of CPU time, for the whole site or for one account."""

from django.db import transaction

from apps.accounts.access import Actor, Forbidden
from apps.accounts.models import User
from apps.audit.services import Visibility, record_action
from apps.jobs.allowances import services as allowances
from apps.jobs.services import wake_on_commit
from paribus.errors import Refusal, quoted


@transaction.atomic
def set_cpu_allowance(actor: Actor, account: User | None, minutes: int | None) -> None:
    """Set an account's allowance, or with no account the site's. With no minutes, go back to the default."""
    if actor and not actor.is_maintainer:
        raise Forbidden("Only a maintainer of the site can change an allowance of CPU time.")
    if account and account.is_maintainer and minutes:
        raise Refusal(f"{quoted(account.username)} maintains the site, and so has no limit on CPU time.")
    if account:
        allowances.set_account_minutes(account.pk, minutes)
    else:
        allowances.set_site_minutes(minutes)
    # The log is never edited, so it does not hold a name that its owner may have erased later.
    subject = f"account {account.pk}" if account else "the site"
    amount = f"{minutes:,} min" if minutes else "the default"
    summary = f"Set the daily CPU allowance of {subject} to {amount}."
    record_action(actor, "", "cpu-allowance", summary, visibility=Visibility.PRIVATE)
    wake_on_commit()
