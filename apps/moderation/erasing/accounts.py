"""Ending an account's access, and erasing its personal details and its unpublished work on the desk."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.accounts.models import Invitation, User
from apps.boards.models import Notice
from apps.desk.claims.kept_tables import forget_tables
from apps.desk.drafts.services import mark_discarded
from apps.desk.models import Draft, ItemsUpload, KeptTable
from apps.jobs.models import Job
from apps.moderation.erasing import log, mail, systems


def end_access(user: User) -> None:
    """Delete a user's sessions, tokens and invitations, so that none works again if they come back."""
    user.tokens.all().delete()
    Invitation.objects.filter(invited_by=user).delete()
    # Only a session's encoded data says whose it is.
    session_keys = [
        session.pk
        for session in Session.objects.iterator()
        if session.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=session_keys).delete()


def erase_drafts(user: User) -> set[str]:
    """Delete a user's unpublished drafts, items files and tables, and return the hashes of their files."""
    hashes = forget_tables(KeptTable.objects.filter(author=user))
    for draft in Draft.objects.filter(author=user, published_as=None):
        mark_discarded(draft)
        hashes.update(draft.files.values(), draft.databases.values())
        Job.objects.filter(pk=draft.job_id).update(
            title="The check of a deleted draft", cause="", cause_details=""
        )
        draft.delete()
    uploads = ItemsUpload.objects.filter(author=user, drafts=None)
    hashes.update(uploads.values_list("file", flat=True))
    uploads.delete()
    return hashes


def erase_identity(user: User) -> None:
    """Leave a user's row with only a number, which the log and the entries that stay refer to."""
    # The spaces make it a name that nobody can sign up under.
    new_name = f"deleted account {user.pk}"
    system_names: set[str] = set()
    for system in user.systems.all():
        system_names |= systems.names_of(system)
        systems.erase_personal_details(system)
    log.erase_user_name(user, system_names, new_name)
    mail.delete_mail_to(user)
    for model in (EmailAddress, SocialAccount, Notice):
        model.objects.filter(user=user).delete()
    for relation in (user.co_owned, user.maintained, user.groups, user.user_permissions):
        relation.clear()
    User.objects.filter(pk=user.pk).update(
        username=new_name,
        first_name="",
        last_name="",
        email="",
        password="!",
        is_active=False,
        is_staff=False,
        is_superuser=False,
        last_login=None,
        notices_since=None,
        suspended_at=None,
        deleted_at=timezone.now(),
    )
