"""Configures Celery and its message broker, which is Redis if REDIS_URL is set, or else a SQLite file."""

from typing import Any

from celery import Celery
from django.conf import settings

QUEUE = "paribus"


def celery_app(name: str) -> Any:
    """Return a new Celery app that is connected to the site's broker."""
    app = Celery(name, set_as_current=False, fixups=[])
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        # A lost or doubled message changes nothing, so messages are acknowledged early.
        task_acks_late=False,
        # No task is acknowledged late, so this only stops a warning at each lost connection.
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        **(_redis_options() if settings.REDIS_URL else _sqlite_options()),
    )
    # Celery lets CELERY_BROKER_URL override broker_url, and that may belong to another program.
    broker_url = settings.REDIS_URL or _sqlite_url()
    app.conf.broker_read_url = broker_url
    app.conf.broker_write_url = broker_url
    return app


def maintain_sqlite_broker(app: Any) -> None:
    """Create the SQLite broker's tables if they are absent, and delete the messages it has delivered."""
    if settings.REDIS_URL:
        return
    with app.connection_for_write() as connection:
        channel = connection.default_channel
        message_model = channel.message_cls
        with channel.session as session:
            message_model.metadata.create_all(session.bind)
            channel.queue_declare(QUEUE)
            session.query(message_model).filter_by(visible=False).delete()
            session.commit()


def _redis_options() -> dict[str, Any]:
    options = {"socket_connect_timeout": 1, "socket_timeout": 2, "max_retries": 0}
    return {"broker_transport_options": options, "worker_disable_prefetch": True}


def _sqlite_options() -> dict[str, Any]:
    from kombu.transport.sqlalchemy import Transport
    from sqlalchemy.pool import NullPool

    # The transport hands all its options to SQLAlchemy, so this one cannot be among them.
    Transport.polling_interval = 0.1
    # With no pool, a broker file that was deleted or replaced is not kept open.
    return {
        "broker_transport_options": {"poolclass": NullPool, "connect_args": {"timeout": 2}, "max_retries": 0}
    }


def _sqlite_url() -> str:
    return f"sqla+sqlite:///{settings.HOME / 'broker.sqlite'}"
