"""Proof that a form works: a real browser sends it, and what is stored changes as expected.

    @pytest.mark.submits("edit_key")
    def test_a_key_is_renamed(tab):
        ...
        with tab.stores(name_of_key, "Billing"):
            tab.press("Save")

test_form_coverage.py wants a mark for every route, and for every form in forms.py. The `tab`
fixture fails a test whose mark it did not see come true, so neither half needs to know what
ran in another process.
"""

import sqlite3
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from django.urls import is_valid_path

from tests.dashboard.browser.forms import NAMES

PATIENCE_MS = 30_000
STORE_NOTHING = {
    "try_compiler": "It shows a model's answer to a fixed text.",
    "why_not": "It explains a run that is stored already.",
}
"""These are sent like any other, but outside `stores`."""


def route_at(url):
    """None for what Django does not serve, such as /mcp."""
    match = is_valid_path(urlsplit(url).path)
    return match.url_name if match else None


def form_at(url, page, button):
    """A form that shares its route proves nothing of the others there."""
    route = route_at(url)
    told_apart = f"{route}: {button}", f"{route} from {route_at(page)}"
    return next((name for name in told_apart if name in NAMES), route)


class Tab:
    """A browser's `page` on a project of its own, and `api`, a client with an admin key to it."""

    def __init__(self, page, site, slug, api):
        self.page, self.site, self.slug, self.api = page, site, slug, api
        self.name = slug.replace("-", " ").capitalize()
        self.sent, self.proven, self.pressing = [], set(), None
        self.watch(page)

    def watch(self, page):
        """Count the forms that this page sends too. It may be another person's."""

        forms = {}

        def name(request):
            if request.method == "POST":
                forms[request] = form_at(request.url, page.url, self.pressing)

        def note(reply):
            if reply.request in forms and reply.status < 400:
                self.sent.append(forms[reply.request])

        page.on("request", name)
        page.on("response", note)

    @contextmanager
    def other(self):
        """Another person's tab on the same project. They are not signed in."""
        with self.page.context.browser.new_page() as page:
            page.set_default_timeout(PATIENCE_MS)
            other = Tab(page, self.site, self.slug, self.api)
            other.proven = self.proven
            yield other

    def open(self, path=""):
        """A path under the project, or one from the root if it starts with a slash."""
        whole = path if path.startswith("/") else f"/p/{self.slug}/{path}"
        self.page.goto(self.site.url + whole)

    def click(self, name):
        self.page.get_by_role("link", name=name, exact=True).last.click()

    def choose(self, row, action):
        """An item of the menu of the table's row that has this text."""
        found = self.page.get_by_role("row").filter(has_text=row)
        found.get_by_role("button", name="Actions").click()
        self.page.locator(".menu:popover-open").get_by_text(action).click()

    def fill(self, label, text):
        self._front().get_by_label(label, exact=True).fill(text)

    def press(self, name):
        """Press a button that posts, and wait for the page or the dialog that answers."""
        button = self._front().get_by_role("button", name=name, exact=True).last
        button.evaluate("() => document.body.dataset.pressed = ''")
        self.pressing = name
        with self.page.expect_response(lambda reply: reply.request.method == "POST") as posted:
            button.click()
        reply, self.pressing = posted.value, None
        leaves = reply.request.is_navigation_request() or "hx-redirect" in reply.headers
        waiting = self.page.locator("body[data-pressed]" if leaves else ".htmx-request")
        waiting.first.wait_for(state="detached")
        self.page.wait_for_load_state()
        return reply

    def get(self, path, **query):
        return self.api.get(path, params=query).raise_for_status().json()

    def rows(self, sql, *values):
        """From the control database, for what the API does not show."""
        with closing(sqlite3.connect(self.site.data / "control.db", timeout=20)) as db, db:
            return db.execute(sql, values).fetchall()

    @contextmanager
    def stores(self, read, expected):
        """`read()` asks the server. The block sends a form, and only then is it `expected`."""
        assert read() != expected, "It was so before the form was sent."
        first = len(self.sent)
        yield
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while (not self.sent[first:] or read() != expected) and time.monotonic() < deadline:
            self.page.wait_for_timeout(50)  # Playwright hears of replies only while it waits.
        assert self.sent[first:], "The browser sent no form."
        assert (stored := read()) == expected, stored
        self.proven.add(self.sent[-1])

    def unproven(self, forms):
        return set(forms) - self.proven - (STORE_NOTHING.keys() & self.sent)

    def _front(self):
        """The open dialog once there is one, and the page until then."""
        return self.page.locator("dialog.dialog[open], body:not(:has(dialog.dialog[open]))")
