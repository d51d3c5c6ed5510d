"""`visit` is the dashboard through Django's test client. The others are a browser."""

import itertools

import pytest
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from memory.services import records
from tests.dashboard.browser.submissions import PATIENCE_MS, Tab
from tests.dashboard.sites import served_site
from tests.dashboard.visiting import Visitor, snippet
from tests.support import outside

_NUMBERS = itertools.count(1)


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
    with served_site(tmp_path_factory.mktemp("site")) as server:
        yield server


@pytest.fixture
def dashboard(site, page):
    """The owner's tab on the sample project. Tests share that project, so they only read it."""
    page.context.add_cookies(site.cookies)
    page.goto(site.sample_url)
    return page


@pytest.fixture
def tab(site, page, request):
    """The owner's tab, with a new and empty project. It holds a test to its `submits` mark."""
    made = site.submit(site.new_project, name=f"Desk {next(_NUMBERS)}", environment="production")
    slug = made.headers["Location"].split("/")[2]
    key = snippet(site.submit(f"/p/{slug}/keys/new/", name="Tests", permissions="admin"), "token")
    page.context.add_cookies(site.cookies)
    with site.client(key) as api:
        yield (opened := Tab(page, site, slug, api))
    promised = [form for mark in request.node.iter_markers("submits") for form in mark.args]
    assert not opened.unproven(promised), "These were not sent inside `tab.stores`."
