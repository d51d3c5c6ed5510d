"""Clients that write, recall and erase at a rate or flat out, and remember each answer."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random
from typing import Any

import httpx

from . import talk
from .ledger import MARK, Account
from .promises import Promise
from .site import Project, Site

PAUSE_SECONDS = 0.25  # After a broken connection.


class Traffic:
    def __init__(self, site: Site, projects: list[Project], users: int) -> None:
        self.site, self.projects = site, projects
        self.accounts = [Account(n % len(projects), n // len(projects)) for n in range(users)]
        self.seconds: dict[str, list[float]] = {"write": [], "recall": [], "erase": []}
        self.bad_replies: list[str] = []
        self.broken_connections: list[str] = []
        self.strays: list[str] = []
        self.quoting: list[bool] = []  # Whether each recall quoted anything.
        self._stopping = threading.Event()
        self._between = 0.0  # Seconds from one of a client's requests to its next.

    @property
    def answered(self) -> int:
        return sum(map(len, self.seconds.values()))

    def introduce_everyone(self) -> None:
        chance = Random(0)
        with self.site.client(self.site.organization_key) as api:
            for number in range(len(self.projects)):
                accounts = self.accounts[number :: len(self.projects)]
                for at in range(0, len(accounts), 1000):
                    self._store(api, accounts[at : at + 1000], chance)
        self.seconds["write"].clear()

    @contextmanager
    def running(self, clients: int, rate: int = 0) -> Iterator[None]:
        self._between = clients / rate if rate else 0
        with ThreadPoolExecutor(clients) as pool:
            running = [pool.submit(self._act, n, self.accounts[n::clients]) for n in range(clients)]
            try:
                yield
            finally:
                self._stopping.set()
        for client in running:
            client.result()

    def verdicts(self) -> Iterator[Promise]:
        """Call it once the clients have stopped."""
        self.site.finish_jobs(self.projects)
        yield Promise.none("No 5xx, or other error", self.bad_replies, self.answered, "replies")
        lost = []
        for number, project in enumerate(self.projects):
            stored = {record["id"]: record for record in self._records(project)}
            for account in self.accounts[number :: len(self.projects)]:
                lost += account.losses(stored)
        held = sum(len(account.held) for account in self.accounts)
        yield Promise.none("No acknowledged write is lost", lost, held, "records")
        name = "No recall quotes another user, or erased text"
        yield Promise.none(name, self.strays, sum(self.quoting), "recalls with results")
        erased = {mark for account in self.accounts for mark in account.erased}
        left = erased & self._marks_on_disk()
        yield Promise.none("No erased text is on the disk", left, len(erased), "erased records")

    def _act(self, seed: int, accounts: list[Account]) -> None:
        chance = Random(seed + 1)
        with self.site.client(self.site.organization_key) as api:
            due = time.monotonic() + chance.random() * self._between
            while accounts and not self._stopping.wait(max(0, due - time.monotonic())):
                due += self._between
                (act,) = chance.choices((self._write, self._recall, self._erase), (30, 65, 5))
                act(api, chance.choice(accounts), chance)

    def _write(self, api: httpx.Client, account: Account, chance: Random) -> None:
        self._store(api, [account] * chance.randint(1, 3), chance)

    def _store(self, api: httpx.Client, owners: list[Account], chance: Random) -> None:
        texts = [owner.mark(talk.message(chance)) for owner in owners]
        records = [
            {"text": text, "user_id": owner.user_id, "session_id": f"chat-{owner.written // 10}"}
            for owner, text in zip(owners, texts, strict=True)
        ]
        if reply := self._send(api, "write", owners[0], "records", {"records": records}):
            for owner, text, stored in zip(owners, texts, reply.json()["records"], strict=True):
                owner.held[stored["id"]] = text
        else:
            owners[0].unanswered.append(texts)

    def _recall(self, api: httpx.Client, account: Account, chance: Random) -> None:
        about = chance.choice([*account.held.values()] or [""])
        asked = {"query": talk.question(chance, about), "user_id": account.user_id}
        if reply := self._send(api, "recall", account, "recall", asked):
            self.quoting.append(bool(MARK.search(reply.text)))
            self.strays += account.strays(reply.text)

    def _erase(self, api: httpx.Client, account: Account, chance: Random) -> None:
        """One record, or now and then the whole user."""
        ids, asked = list(account.held), {"user_id": account.user_id, "reason": "They asked"}
        if ids and chance.random() < 0.8:
            ids = [chance.choice(ids)]
            asked |= {"ids": ids}
        texts = [account.held.pop(record_id) for record_id in ids]
        if self._send(api, "erase", account, "erasures", asked):
            account.note_erased(texts)

    def _send(
        self, api: httpx.Client, kind: str, account: Account, route: str, body: dict[str, Any]
    ) -> httpx.Response | None:
        started = time.perf_counter()
        try:
            reply = api.post(route, json=body, headers=self.projects[account.project].headers)
        except httpx.TransportError as error:
            self.broken_connections.append(f"{route}: {error!r}")
            self._stopping.wait(PAUSE_SECONDS)
            return None
        self.seconds[kind].append(time.perf_counter() - started)
        if not reply.is_success:
            self.bad_replies.append(f"{route}: {reply.status_code} {reply.text[:200]}")
        return reply if reply.is_success else None

    def _records(self, project: Project) -> Iterator[dict[str, Any]]:
        with self.site.client(project.key) as api:
            query = {"limit": 200}
            while True:
                page = api.get("records", params=query).raise_for_status().json()
                yield from page["results"]
                if not page["next"]:
                    return
                query["cursor"] = page["next"]

    def _marks_on_disk(self) -> set[str]:
        marks = set()
        for path in self.site.folder.rglob("*"):  # The logs too.
            with suppress(OSError):
                marks.update(MARK.findall(path.read_bytes().decode("latin-1")))
        return marks
