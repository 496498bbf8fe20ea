import os
import shutil

import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.browser.window import Window
from tests.clients import missing
from tests.conftest import PASSWORD

expect.set_options(timeout=20_000)
# The first has no windows to build, which takes the others more time than most tests.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--no-proxy-server",
]
FEWER_PROCESSES = ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2"]


@pytest.fixture(scope="package")
def chromium(server):
    names = [os.environ.get("CHROMIUM", ""), *BROWSERS]
    path = next(filter(None, map(shutil.which, names)), None) or missing(
        "Chromium (or set CHROMIUM to its path)"
    )
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop running in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=path, args=QUIET + FEWER_PROCESSES)


@pytest.fixture
def faults():
    """Errors, requests to other hosts and breaches of the content security policy. Any fails the test."""
    return []


@pytest.fixture(scope="package")
def window(chromium, server):
    return Window(chromium, server)


@pytest.fixture
def context(window, site, faults):
    with window.lend(
        weberror=lambda error: faults.append(error.error),
        request=lambda request: (
            request.url.startswith((site, "data:", "blob:")) or faults.append(request.url)
        ),
        console=lambda line: "Content Security Policy" in line.text and faults.append(line.text),
    ) as context:
        yield context
    assert not faults


@pytest.fixture
def page(context):
    return context.pages[0]


def sign_in(page):
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


@pytest.fixture
def studio(page, project, owner, writer, site):
    """Opens the project as its writer, once the test has set it up."""
    (client := Client()).force_login(writer)
    cookies = [{"name": name, "value": each.value, "url": site} for name, each in client.cookies.items()]
    page.context.add_cookies(cookies)

    def open(tab=page):
        tab.goto(project.path)
        if "sign-in" in tab.url:
            sign_in(tab)
        expect(tab.locator("#connection")).to_have_text("Connected")
        expect(tab.locator(".thread")).to_be_attached()
        expect(tab.locator("#open-document:not([hidden]), #no-document:not([hidden])")).to_be_attached()
        return tab

    return open


def say(page, message):
    page.get_by_label("Message", exact=True).fill(message)
    page.keyboard.press("Enter")


def editor(page):
    return page.get_by_role("textbox", name="Document", exact=True)
