"""Email goes through the queue to a real SMTP server on loopback, which is sometimes down."""

import email.policy
import re
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.mail import send_mail
from django.core.mail.backends.smtp import EmailBackend
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.accounts.access import Forbidden
from apps.accounts.confirmation import check_may_upload
from apps.accounts.models import User
from apps.mail import delivery
from apps.mail.delivery import send_queued_email
from apps.mail.models import QueuedEmail
from apps.site_profile.services import edit_site_profile
from tests.support.site.documents import Document
from tests.support.sites import free_port

PASSWORDS = {"password1": "a password of some length", "password2": "a password of some length"}


class MailServer:
    def __init__(self):
        self.port = free_port()
        self.messages = []
        self.controller = None

    def start(self):
        self.controller = Controller(self, hostname="127.0.0.1", port=self.port)
        self.controller.start()

    def link(self):
        return re.search(r"http\S+/accounts/\S+", self.messages[-1].get_content())[0]

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        replies = {"unknown@example.org": "550 No such user", "busy@example.org": "451 Try later"}
        return replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture(autouse=True)
def smtp(settings):
    server = MailServer()
    settings.SENDS_EMAIL = True
    settings.ACCOUNT_EMAIL_VERIFICATION = "optional"
    settings.EMAIL_BACKEND = "apps.mail.backend.QueueBackend"
    settings.EMAIL_HOST = "127.0.0.1"
    settings.EMAIL_PORT = server.port
    yield server
    if server.controller:
        server.controller.stop()


def sign_up():
    fields = {"username": "newcomer", "email": "newcomer@example.org"} | PASSWORDS
    assert Client().post("/accounts/signup/", fields).status_code == 302
    return User.objects.get(username="newcomer")


def skip_the_pause():
    QueuedEmail.objects.update(next_attempt_at=timezone.now())


def test_sign_up_succeeds_with_mail_down_and_the_message_arrives_when_it_is_back(smtp):
    edit_site_profile({"name": 'Données, "SQL"'})
    sign_up()
    send_queued_email()
    smtp.start()
    skip_the_pause()
    send_queued_email()
    [message] = smtp.messages
    assert message["From"].addresses[0].display_name == 'Données, "SQL"'
    assert message["Subject"].strip().startswith('[Données, "SQL"] ')
    assert message.get_content().startswith('Hello from Données, "SQL"!')
    assert not QueuedEmail.objects.exists()


def test_pauses_double_up_to_five_minutes_and_end_after_three_days():
    send_mail("Subject", "Body", None, ["someone@example.org"])
    pauses = []
    for _ in range(8):
        skip_the_pause()
        send_queued_email()
        send_queued_email()
        pauses.append(
            round((QueuedEmail.objects.get().next_attempt_at - timezone.now()).total_seconds() / 5) * 5
        )
    assert pauses == [5, 10, 20, 40, 80, 160, 300, 300]
    QueuedEmail.objects.update(created_at=F("created_at") - timedelta(days=3))
    send_queued_email()
    assert not QueuedEmail.objects.exists()


def test_a_refused_address_holds_up_nobody(smtp):
    smtp.start()
    for name in ("unknown", "busy", "fine"):
        send_mail("Subject", "Body", None, [f"{name}@example.org"])
    send_queued_email()
    send_queued_email()
    assert [message["To"] for message in smtp.messages] == ["fine@example.org"]
    assert QueuedEmail.objects.get().recipients == ["busy@example.org"]


def test_two_hosts_send_a_message_once(smtp, monkeypatch):
    smtp.start()
    for subject in ("First", "Second"):
        send_mail(subject, "Body", None, ["someone@example.org"])
    real_sender = delivery.site_sender

    def let_another_host_run():
        monkeypatch.setattr(delivery, "site_sender", real_sender)
        send_queued_email()
        return real_sender()

    monkeypatch.setattr(delivery, "site_sender", let_another_host_run)
    send_queued_email()
    assert [message["Subject"] for message in smtp.messages] == ["Second", "First"]


def test_maintainers_see_that_email_is_late_but_not_what_it_says(maintainer):
    sign_up()
    QueuedEmail.objects.update(created_at=F("created_at") - timedelta(minutes=2))
    assert "has not taken 1 message." in maintainer.page("/status").text()
    assert maintainer.browser.get("/admin/mail/queuedemail/").status_code == 404


def test_a_new_sign_up_confirms_an_address_before_uploading(smtp, owner, client):
    smtp.start()
    newcomer = sign_up()
    check_may_upload(owner.user)
    with pytest.raises(Forbidden, match=r"Confirm your email address.*/accounts/email/"):
        check_may_upload(newcomer)
    send_queued_email()
    client.post(smtp.link())
    check_may_upload(newcomer)


def test_the_form_asks_for_confirmation_before_any_file_is_parsed(shop, client):
    client.force_login(sign_up())
    path = reverse("upload", args=["shop"])
    fields = {"revision": "v1", "file": SimpleUploadedFile("a.json", b'{"101": "SELECT 1"}')}
    for response in (client.get(path), client.post(path, fields, headers={"HX-Request": "true"})):
        page = Document(response.text)
        assert (response.status_code, page.text("h1")) == (403, "Confirm your email address first")
        assert page.soup.select_one("main a[href='/accounts/email/']")


def test_a_fault_in_the_mail_settings_loses_no_message(smtp, monkeypatch):
    smtp.start()
    sign_up()
    with monkeypatch.context() as patch:
        # This is how smtplib fails on a password that is not ASCII.
        patch.setattr(EmailBackend, "open", lambda backend: "pässword".encode("ascii"))
        send_queued_email()
    skip_the_pause()
    send_queued_email()
    assert len(smtp.messages) == 1


@pytest.mark.parametrize("mail_at_sign_up", [False, True])
def test_nobody_needs_email_that_the_site_did_not_or_cannot_send(settings, mail_at_sign_up):
    settings.SENDS_EMAIL = mail_at_sign_up
    newcomer = sign_up()
    settings.SENDS_EMAIL = not mail_at_sign_up
    assert check_may_upload(newcomer) is None


@pytest.mark.parametrize(("choice", "tokens_left"), [({"revoke_tokens": "on"}, 0), ({}, 1)])
def test_a_password_reset_offers_to_revoke_tokens(smtp, owner, outsider, client, choice, tokens_left):
    smtp.start()
    owner.user.emailaddress_set.create(email="owner@example.org", verified=True)
    client.post("/accounts/password/reset/", {"email": "owner@example.org"})
    send_queued_email()
    form_url = client.get(smtp.link()).url
    page = Document(client.get(form_url).text)
    assert "Also revoke my 1 API token" in page.text()
    assert page.soup.select_one("[name=revoke_tokens]").has_attr("checked")
    assert client.post(form_url, PASSWORDS | choice).status_code == 302
    assert (owner.user.tokens.count(), outsider.user.tokens.count()) == (tokens_left, 1)
    assert "Bad Token" in client.get(smtp.link(), follow=True).text
