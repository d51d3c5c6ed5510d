"""Damage some projects' files, each in its own way, and see who is affected."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from random import Random

import apsw
import httpx

from . import talk
from .promises import Plan, Promise
from .site import Project, Site, call_tool

PAGE = 4096
QUERY = "Who sold the kayak?"


def _overwrite(path: Path, offset: int, size: int) -> None:
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(Random(0).randbytes(size))


def _page_of_texts(path: Path) -> None:
    """One that every recall reads. Damage elsewhere is found when a request comes to it."""
    with closing(apsw.Connection(str(path))) as db:
        page = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'versions'").get
    _overwrite(path, (page - 1) * PAGE, PAGE)


def _log_of(path: Path) -> Path:
    return Path(f"{path}-wal")


TO_A_CLOSED_FILE: dict[str, Callable[[Path], None]] = {
    "Its header overwritten": lambda path: _overwrite(path, 0, 100),
    "A middle page overwritten": _page_of_texts,
    "Cut in half": lambda path: os.truncate(path, path.stat().st_size // 2),
    "Cut to nothing": lambda path: os.truncate(path, 0),
}
AFTER_A_CRASH: dict[str, Callable[[Path], None]] = {
    "Its log's header overwritten": lambda path: _overwrite(_log_of(path), 0, 32),
    "A page of its log overwritten": lambda path: _overwrite(_log_of(path), 2 * PAGE, PAGE),
}
HARMS = TO_A_CLOSED_FILE | AFTER_A_CRASH


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder) as site:
        sound, *others = site.add_projects(1 + len(HARMS))
        victims = dict(zip(HARMS, others, strict=True))
        for project in (sound, *others):
            _fill(site, project)
        site.stop()
        _harm(site, victims, TO_A_CLOSED_FILE)
        site.start()
        for name in AFTER_A_CRASH:
            _fill(site, victims[name])
        site.kill()
        _harm(site, victims, AFTER_A_CRASH)
        site.start()
        for name, project in victims.items():
            unclear = list(_unclear_replies(site, project))
            yield Promise.none(f"{name}: REST, MCP and pages all say so", unclear, 3, "unclear")
        pages = [page for project in others for page in _every_page(site, project)]
        broken = [page for page in pages if page.status_code not in (200, 503)]
        yield Promise.none("No page of a damaged project breaks", broken, len(pages), "pages")
        yield _others_go_on(site, sound)
        checks = json.loads(site.run("doctor", "--json").stdout)["checks"]
        named = {check["project"] for check in checks if check["status"] == "failed"}
        wrong = named ^ {project.slug for project in others}
        name = "`quoth doctor` names those projects alone"
        yield Promise.none(name, wrong, 1 + len(others), "projects misjudged")


def _harm(
    site: Site, victims: dict[str, Project], harms: dict[str, Callable[[Path], None]]
) -> None:
    for name, harm in harms.items():
        harm(site.file_of(victims[name]))


def _fill(site: Site, project: Project) -> bool:
    """Whether all of it was embedded."""
    chance = Random(0)
    with site.client(project.key) as api:
        for _ in range(3):
            said = [{"text": talk.message(chance)} for _ in range(20)]
            reply = api.post("records", json={"records": said, "wait": True}).raise_for_status()
    return reply.json()["embedded"]


def _unclear_replies(site: Site, project: Project) -> Iterator[str]:
    with site.client(project.key) as api:
        rest = api.post("recall", json={"query": QUERY})
        tool = call_tool(api, "recall", json.dumps({"query": QUERY}).encode())
    page = site.browser.get(f"/p/{project.slug}/records/")
    for reply, status in (rest, 503), (tool, 200), (page, 503):
        if reply.status_code != status or "is damaged" not in reply.text:
            yield f"{reply.url.path}: {reply.status_code} {reply.text[:200]}"


def _every_page(site: Site, project: Project) -> list[httpx.Response]:
    """Those that the sidebar of a sound project leads to."""
    links = set(re.findall(r'href="/p/first/([^"?]*)"', site.browser.get("/p/first/").text))
    return [site.browser.get(f"/p/{project.slug}/{link}") for link in links]


def _others_go_on(site: Site, project: Project) -> Promise:
    embedded = _fill(site, project)
    with site.client(project.key) as api:
        hits = api.post("recall", json={"query": QUERY}).json().get("hits", [])
        ready = api.get(f"{site.url}/readyz").status_code
    result = f"embedded: {embedded}; {len(hits)} hits; /readyz {ready}"
    name = "A sound project still stores, embeds and recalls"
    return Promise(name, result, embedded and bool(hits) and ready == 200)
