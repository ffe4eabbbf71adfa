"""Follows a new user from sign-up to withdrawing a submission, in Chromium and on the command line."""

import email
import re
from contextlib import ExitStack

from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from tests.support.benchmarks import numbered, write_benchmark
from tests.support.layouts import sheet
from tests.support.processes import run_paribus, wait_for
from tests.support.sites import free_port


class Mailbox(list):
    """An SMTP handler that keeps the body of each message that it receives."""

    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content).get_payload(decode=True).decode())
        return "250 OK"

    def find(self, pattern):
        return wait_for(
            lambda: next(filter(None, (re.search(pattern, body) for body in self)), None), pattern
        )[0]


def test_from_sign_up_to_withdrawal_in_the_browser_and_on_the_command_line(site, page, tmp_path):
    items = numbered(4)
    mailbox = Mailbox()
    file = tmp_path / "run.csv"
    file.write_text(
        sheet([{"id": item["question_id"], "pred_1": "SELECT 101", "pred_2": item["SQL"]} for item in items])
    )
    site.run("add-revision", write_benchmark(tmp_path / "v1", items))
    with ExitStack() as cleanup:
        smtp = Controller(mailbox, hostname="127.0.0.1", port=free_port())
        smtp.start()
        cleanup.callback(smtp.stop)
        site.serve(env={"EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}"})

        page.goto(f"{site.url}/accounts/login/")
        page.locator("main").get_by_role("link", name="Sign up").click()
        for name, value in (("username", "newcomer"), ("email", "newcomer@example.org")):
            page.fill(f"[name={name}]", value)
        for name in ("password1", "password2"):
            page.fill(f"[name={name}]", "a password of some length")
        page.get_by_role("button", name="Sign Up").click()
        page.goto(mailbox.find(r"http\S+/confirm-email/\S+"))
        page.get_by_role("button", name="Confirm").click()
        page.get_by_role("link", name="newcomer").click()
        page.get_by_label("Write to").check()
        page.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Make a token").click()
        env = {"PARIBUS_SITE": site.url, "PARIBUS_TOKEN": page.inner_text("#token")}

        page.goto(f"{site.url}/benchmarks/shop/upload")
        page.get_by_label("System", exact=True).fill("in the browser")
        page.get_by_label("Predictions file").set_input_files(file)
        page.get_by_label("The answers are in").select_option("pred_2")
        expect(page.locator("#preview")).to_contain_text("It answers 4 of the 4 items")
        page.get_by_label("Private").check()
        page.get_by_role("button", name="Upload").click()
        expect(page.locator("#outcome")).to_contain_text("it would place 1st")
        assert mailbox.find(r"Score: \S+") == "Score: 100.00"
    page.get_by_role("link", name="Publish").click()
    page.get_by_role("button", name="Publish it").click()
    expect(page.locator("#outcome")).to_contain_text("Ranked 1st of 1")

    options = [
        "--benchmark",
        "shop",
        "--system",
        "typed",
        "--revision",
        "v1",
        "--track",
        "single-call",
        "--private",
    ]
    refused = run_paribus("submit", file, *options, env=env)
    assert refused.returncode == 2
    assert "--answer-column pred_1 or --answer-column pred_2" in refused.stderr
    accepted = run_paribus(
        "submit", file, *options, "--answer-column", "pred_1", "--condition", "temperature=0", env=env
    )
    assert "1/4 correct: ex 25.00, soft_f1 25.00\nPrivate. It would be number 2" in accepted.stdout, (
        accepted.stderr
    )
    assert "at rank 2" in run_paribus("publish", 2, env=env).stdout
    assert "Withdrawn" in run_paribus("withdraw", 2, env=env).stdout
    page.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#outcome")).to_contain_text("was withdrawn")
    assert site.get("/benchmarks/shop/board")["ranked"] == []
