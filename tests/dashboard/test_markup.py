"""Whatever is stored stays text: markup on every page, and a formula in every CSV."""

import csv
import html
import io

import pytest

from memory.services import records
from tests.support.permission_table import ROWS
from tests.support.receivers import Receiver
from tests.support.scene import set_scene

TAG, BREAKOUT = "<xss", "a=\"'"
MARKUP = f"={TAG} {BREAKOUT}>"
# What the table's calls leave out: other views of a page, and input that a page repeats.
MORE = """records/?q=$markup&tag=$markup&user_id=$user records/$revoked/ records/$later/
    entities/?type=session entities/?type=agent entities/?type=workspace entities/?type=scope
    entities/session/?id=${markup}jobs&user_id=$user selection/erase/?q=$markup&user_id=$markup
    entities/user/?id=$markup facts/?entity=$markup search/?q=$markup keys/?ended=on
    lab/?query=$markup&all_users=on&why=$markup lab/?query=absent&user_id=$user&scopes=$markup
    lab/?query=work&user_id=$user&b-query=$markup lab/?query=work&filters={"$markup":1}
    runs/?q=$markup usage/?by=user usage/csv/?by=key activity/audit/?actor=$markup"""


@pytest.fixture
def scene(operator, project, settings):
    """The ids, and every text that was stored with markup before it."""
    settings.QUOTH_WEBHOOK_NETWORKS = ["127.0.0.1"]
    stored = set()

    def dress(text):
        stored.add(dressed := f"{MARKUP}{text}")
        return dressed

    project.name, project.environment = dress("Support"), dress("live")
    project.organization.name = dress("Acme")
    project.save()
    project.organization.save()
    with Receiver() as receiver:
        ids = set_scene(operator, f"{receiver.url}/{MARKUP.replace(' ', '/')}", dress)
    return ids | {"markup": MARKUP}, stored


def test_markup_and_formulas_in_any_stored_field_stay_text(scene, visit, owner, operator):
    (ids, stored), client = scene, visit(owner).client
    rows = [row for row in ROWS if row.verb == "GET" and row.allows("owner")]
    rows = [row for row in rows if row.status == "200" and not row.preparation]
    rows = [row for row in rows if row.path != "/healthz"]  # It is answered before Django.
    drawer = next(row for row in rows if row.method == "HTMX" and row.section == "/p/$slug/")
    rows += [drawer.at(path) for path in MORE.split()]
    rows += [drawer.at(f"records/{one.id}/") for one in records.search(operator, {}).results]
    shown, cells = "", []
    for row in rows:
        reply = row.send(client, ids)
        assert reply.status_code == 200, row
        if reply["Content-Type"].startswith("text/html"):
            assert TAG not in reply.body, row
            assert BREAKOUT not in reply.body, row
            shown += html.unescape(reply.body)
        elif reply["Content-Type"].startswith("text/csv"):
            cells += [cell for line in csv.reader(io.StringIO(reply.body)) for cell in line]

    shown = shown.replace('\\"', '"')  # Metadata and filters are shown as JSON.
    stored.discard(f"{MARKUP}mood")  # An import names its unused columns by their words alone.
    erased = {f"{MARKUP}Norvik gave me a badge."}
    assert {text for text in stored if text not in shown} == erased
    assert [cell for cell in cells if cell.startswith("=")] == []
    assert sum(cell.startswith(f"'{MARKUP}") for cell in cells) > 5


def test_a_clashing_edit_shows_the_newer_text_as_text(visit, editor, remember):
    record = remember(MARKUP, tags=[MARKUP], metadata={MARKUP: MARKUP})
    reply = visit(editor).post("edit_record", record, text=f"{MARKUP} too", version=7)
    assert html.escape(MARKUP) in reply.text
    assert TAG not in reply.text
