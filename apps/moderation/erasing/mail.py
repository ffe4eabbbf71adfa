"""Deleting email that has not been sent yet, and that is about a submission or addressed to a user."""

from collections.abc import Collection

from allauth.account.models import EmailAddress
from django.db.models import Q

from apps.accounts.models import User
from apps.mail.models import QueuedEmail


def delete_mail_linking_to(paths: Collection[str]) -> None:
    """Delete the messages with a link to one of these pages, which ends its line or has a query."""
    for path in paths:
        QueuedEmail.objects.filter(Q(body__contains=f"{path}\n") | Q(body__contains=f"{path}?")).delete()


def delete_mail_to(user: User) -> None:
    listed = EmailAddress.objects.filter(user=user).values_list("email", flat=True)
    addresses = {address.casefold() for address in (user.email, *listed) if address}
    unwanted = [
        number
        for number, recipients in QueuedEmail.objects.values_list("id", "recipients")
        if addresses.intersection(recipient.casefold() for recipient in recipients)
    ]
    QueuedEmail.objects.filter(pk__in=unwanted).delete()
