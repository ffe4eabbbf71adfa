"""The whole GitHub sign-in flow, against a fake GitHub server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from django.test import Client
from django.urls import reverse

from apps.accounts.access import Forbidden
from apps.accounts.confirmation import check_may_upload
from apps.accounts.models import User
from apps.accounts.services import invite
from tests.support.site.documents import Document


class FakeGitHub(BaseHTTPRequestHandler):
    """Plays GitHub's OAuth endpoints. The code, the access token and the user's name are one string."""

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        credentials_match = (form["client_id"], form["client_secret"]) == ("client", "secret")
        self.reply(
            {"access_token": form["code"]} if credentials_match else {"error": "incorrect_client_credentials"}
        )

    def do_GET(self):
        name = self.headers["Authorization"].removeprefix("token ")
        if self.path == "/user":
            self.reply({"id": int.from_bytes(name.encode()), "login": name})
        else:
            self.reply([{"email": f"{name}@example.org", "primary": True, "verified": name == "sure"}])

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def _github(settings, monkeypatch):
    settings.SOCIALACCOUNT_PROVIDERS = {"github": {"APP": {"client_id": "client", "secret": "secret"}}}
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeGitHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        endpoints = {"access_token_url": "token", "profile_url": "user", "emails_url": "emails"}
        for name, path in endpoints.items():
            monkeypatch.setattr(GitHubOAuth2Adapter, name, f"http://127.0.0.1:{server.server_port}/{path}")
        yield
        server.shutdown()


def sign_in_with_github(name, client):
    """Start a sign-in, return from GitHub as the named user, and return the page that follows."""
    authorize_url = client.post("/accounts/github/login/").url
    params = dict(parse_qsl(urlsplit(authorize_url).query))
    callback_path = urlsplit(params["redirect_uri"]).path
    response = client.get(callback_path, {"code": name, "state": params["state"]}, follow=True)
    return Document(response.text)


def signed_in_as(page):
    return page.text("header a[href='/accounts/']")


def test_the_first_sign_in_makes_the_account_and_the_next_finds_it():
    assert [signed_in_as(sign_in_with_github("example", Client())) for _ in range(2)] == [
        "example",
        "example",
    ]
    assert User.objects.count() == 1


def test_a_github_user_with_the_same_name_does_not_get_a_local_account(owner):
    assert signed_in_as(sign_in_with_github("owner", Client())) != "owner"
    assert not owner.user.socialaccount_set.exists()


def test_an_address_that_github_has_verified_needs_no_confirmation(settings):
    settings.SENDS_EMAIL = True
    settings.ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
    for name in ("sure", "unsure"):
        sign_in_with_github(name, Client())
    check_may_upload(User.objects.get(username="sure"))
    with pytest.raises(Forbidden):
        check_may_upload(User.objects.get(username="unsure"))


def test_a_wrong_secret_signs_nobody_in(settings):
    settings.SOCIALACCOUNT_PROVIDERS = {"github": {"APP": {"client_id": "client", "secret": "wrong"}}}
    assert (signed_in_as(sign_in_with_github("example", Client())), User.objects.count()) == ("", 0)


def test_a_closed_site_admits_one_person_for_an_invitation(settings, maintainer):
    settings.SIGNUP_IS_OPEN = False
    link = reverse("invitation", args=[invite(maintainer.user)])
    first = Client()
    second = Client()
    for client in (first, second):
        client.get(link)
    assert signed_in_as(sign_in_with_github("first", first)) == "first"
    assert "by invitation" in sign_in_with_github("second", second).text()
    assert not User.objects.filter(username="second").exists()
