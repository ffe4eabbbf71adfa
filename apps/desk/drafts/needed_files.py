"""Says which stored files drafts need. Drafts name them in JSON, where no foreign key protects them."""

from apps.desk.models import Draft


def hashes_needed_by_drafts() -> set[str]:
    """Return the hashes of every draft's files, except the databases of a discarded one.

    A discarded draft can no longer be published, but its page still reads its manifest.
    """
    needed: set[str] = set()
    for files, databases, discarded_at in Draft.objects.values_list("files", "databases", "discarded_at"):
        if discarded_at:
            needed |= set(files.values()) - set(databases.values())
        else:
            needed |= {*files.values(), *databases.values()}
    return needed
