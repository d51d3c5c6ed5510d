"""`visit` is the dashboard through Django's test client. `page` and `dashboard` are a browser."""

import httpx
import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from memory.services import records
from tests.dashboard.browsing import OWNER
from tests.dashboard.visiting import Visitor
from tests.support import outside
from tests.support.cast import PASSWORD
from tests.support.server import Server

PATIENCE_MS = 30_000


@pytest.fixture
def visit(project):
    """`visit(editor).get("records", q="cat")`. With no user, the visitor is not signed in."""

    def as_user(user=None):
        client = Client()
        if user:
            client.force_login(user)
        return Visitor(client, project)

    return as_user


@pytest.fixture
def remember(operator):
    """Store a record in the project, and return its id."""

    def store(text, **fields):
        return records.add(operator, {"records": [{"text": text, **fields}]}).records[0].id

    return store


@pytest.fixture(scope="module")
def browser():
    """Django refuses to use a database while Playwright runs, so keep such tests in other files."""
    program = outside.program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def console_errors():
    """A test that provokes an error on purpose clears this list."""
    return []


@pytest.fixture
def page(browser, console_errors):
    """A new tab. Any error in its console, a breach of the CSP included, fails the test."""
    tab = browser.new_page(
        viewport={"width": 1440, "height": 900},
        reduced_motion="reduce",
        permissions=["clipboard-read", "clipboard-write"],
    )
    tab.set_default_timeout(PATIENCE_MS)
    tab.on("console", lambda line: line.type == "error" and console_errors.append(line.text))
    tab.on("pageerror", lambda error: console_errors.append(str(error)))
    yield tab
    tab.close()
    assert console_errors == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A real server with an owner, the empty project `support`, and the sample project."""
    with (
        Server(tmp_path_factory.mktemp("site")) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as owner,
    ):

        def submit(url, **form):
            reply = owner.post(url, data=form, headers={"X-CSRFToken": owner.cookies["quoth_csrf"]})
            assert reply.is_redirect, reply.text
            return server.url + reply.headers["Location"]

        owner.get(link := server.setup_link)
        submit(link, email=OWNER, password=PASSWORD, organization="Acme", project="Support")
        server.sample_url = submit("/p/support/sample/")
        server.cookies = [
            {"name": k, "value": v, "url": server.url} for k, v in owner.cookies.items()
        ]
        yield server


@pytest.fixture
def dashboard(site, page):
    """The owner's tab on the sample project. Tests share that project, so they only read it."""
    page.context.add_cookies(site.cookies)
    page.goto(site.sample_url)
    return page
