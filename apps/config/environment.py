"""Reads environment variables for `settings.py`. A bad value is refused at start-up, with a hint."""

import os
import secrets
import tempfile
from contextlib import suppress
from email.utils import parseaddr
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

import environ

from paribus.errors import Refusal
from paribus.kinds.registry import check_environment
from paribus.runtime.environment import ensure_private_folder
from paribus.runtime.host import Host


def url_setting(name: str, schemes: tuple[str, ...], example: str) -> SplitResult | None:
    """Return the URL in a variable, or None if it is not set. Refuse a URL that has another scheme."""
    if not os.environ.get(name):
        return None
    with suppress(ValueError):
        url = urlsplit(os.environ[name])
        if url.scheme in schemes and url.port != 0:
            return url
    # The value may hold a password, so it is not repeated.
    raise Refusal(f"{name} is not an address of the form {example}.")


def database(home: Path) -> dict[str, Any]:
    """Return Django's database settings: PostgreSQL if DATABASE_URL is set, or else SQLite in the home."""
    if not url_setting("DATABASE_URL", ("postgresql", "postgres"), "postgresql://user:password@host/name"):
        # Without these, concurrent writers fail instead of waiting their turn.
        options = {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"}
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": home / "site.sqlite", "OPTIONS": options}
    config: dict[str, Any] = environ.Env.db_url_config(os.environ["DATABASE_URL"])
    # A server that has vanished is noticed within a minute, and not after the system's two hours.
    timeouts = {
        "connect_timeout": 5,
        "keepalives_idle": 20,
        "keepalives_interval": 5,
        "tcp_user_timeout": 40_000,
    }
    return config | {"OPTIONS": timeouts | config.get("OPTIONS", {})}


def redis_url() -> str | None:
    """Return REDIS_URL. With TLS, the server's certificate is verified unless the URL says otherwise."""
    url = url_setting("REDIS_URL", ("redis", "rediss"), example="redis://host:6379/0")
    if url is None or url.scheme == "redis":
        return url.geturl() if url else None
    # Left to itself, kombu accepts any certificate.
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(url.query))
    if options["ssl_cert_reqs"].lower() not in ("none", "cert_none"):
        options.setdefault("ssl_check_hostname", "true")
    return url._replace(query=urlencode(options)).geturl()


def storage(home: Path) -> dict[str, Any]:
    """Return Django's file storage settings: the bucket or folder in PARIBUS_FILES, or one in the home."""
    location = os.environ.get("PARIBUS_FILES", "")
    if "://" in location and (
        url := url_setting("PARIBUS_FILES", ("s3",), "s3://bucket/prefix, or a folder")
    ):
        if not find_spec("storages"):
            raise Refusal("PARIBUS_FILES names a bucket, which needs the extra s3: pip install '.[s3]'.")
        from boto3.s3.transfer import TransferConfig

        options = {
            "bucket_name": url.netloc,
            "location": url.path.strip("/"),
            # Without a limit, an object is read whole into memory. Past it, a temporary file is used.
            "max_memory_size": 8 * 2**20,
            # With its ten threads and their queue, boto3 by itself can take nearly 100 MB.
            "transfer_config": TransferConfig(max_concurrency=2, max_io_queue=8),
        }
        return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    folder = ensure_private_folder(Path(location or home / "files"), "PARIBUS_FILES")
    return {"BACKEND": "apps.benchmarks.folder_storage.FolderStorage", "OPTIONS": {"location": folder}}


def secret_key(home: Path) -> str:
    """Return PARIBUS_SECRET_KEY, or else a key that is generated once and kept in the home."""
    if key := os.environ.get("PARIBUS_SECRET_KEY"):
        if len(key) < 50 or len(set(key)) < 5:
            raise Refusal(
                "PARIBUS_SECRET_KEY needs 50 random characters. Make one with: openssl rand -hex 32"
            )
        return key
    path = home / "secret-key"
    if not path.exists():
        # A hard link appears whole or not at all, and the first of two racing processes wins.
        with tempfile.NamedTemporaryFile("w", dir=home) as temporary_file, suppress(FileExistsError):
            print(secrets.token_urlsafe(48), file=temporary_file, flush=True)
            os.link(temporary_file.name, path)
    return path.read_text().strip()


def choice_or_default(name: str, default: str, *others: str) -> str:
    """Return a variable that must have one of a few values, or the default if it is not set."""
    chosen = os.environ.get(name, "").lower() or default
    if chosen not in (default, *others):
        raise Refusal(f"{name} must be {' or '.join((default, *others))}.")
    return chosen


def public_url() -> SplitResult | None:
    """Return the site's public address from PARIBUS_URL, or None."""
    url = url_setting("PARIBUS_URL", ("https", "http"), "https://leaderboard.example.org")
    if url and (not url.hostname or url.path.strip("/")):
        raise Refusal("PARIBUS_URL must be a host with no path, such as https://leaderboard.example.org.")
    return url


def check_scoring_settings() -> None:
    """Refuse bad scoring settings now. A worker would otherwise keep restarting, or leave jobs waiting."""
    Host().close()
    url_setting("PARIBUS_JUDGE_URL", ("https", "http"), "https://host/v1")
    check_environment()


def email() -> dict[str, Any]:
    """Return Django's EMAIL_* settings from EMAIL_URL, or an empty dictionary if it is not set."""
    if not url_setting("EMAIL_URL", ("smtp", "smtp+tls", "smtp+ssl"), "smtp+tls://user:password@host:587"):
        return {}
    return dict(environ.Env.email_url_config(os.environ["EMAIL_URL"]))


def email_sender(domain: str) -> str:
    """Return PARIBUS_EMAIL_FROM, or an address at the site's domain."""
    sender = os.environ.get("PARIBUS_EMAIL_FROM")
    if not sender:
        return f"paribus@{domain}"
    address = parseaddr(sender)[1]
    if not (sender.isprintable() and address.isascii() and "@" in address.strip("@")):
        raise Refusal("PARIBUS_EMAIL_FROM is not an address of the form board@example.org.")
    return sender


def github() -> dict[str, Any]:
    """Return django-allauth's provider settings, which are empty unless GitHub sign-in is set up."""
    client_id = os.environ.get("PARIBUS_GITHUB_CLIENT_ID")
    secret = os.environ.get("PARIBUS_GITHUB_SECRET")
    if bool(client_id) != bool(secret):
        raise Refusal("GitHub sign-in needs both PARIBUS_GITHUB_CLIENT_ID and PARIBUS_GITHUB_SECRET.")
    return {"github": {"APP": {"client_id": client_id, "secret": secret}}} if client_id else {}
