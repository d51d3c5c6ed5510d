"""The people, keys and preparations that permissions/ names, around one scene."""

import json
import os
import re
from contextlib import contextmanager
from http.cookies import SimpleCookie

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.conf import settings as django_settings
from django.core.cache import cache
from django.db import connection, transaction
from django.test import Client

from accounts import access, keys, projects
from accounts.models import Project
from memory.mem0 import shapes
from memory.services import assessments, audit, compiler, exports, settings
from memory.services.jobs import claims, protocol
from memory.services.projects import files
from memory.services.usage import buffers
from quoth.engine.compiler import backlog, calls
from quoth.types.common.validation import to_json
from tests.support import providers
from tests.support.cast import PASSWORD, join
from tests.support.scene import set_scene
from tests.support.scenes import tuning

EVERY = ("read", "write", "delete")
_WRITE = re.compile(r'(INSERT INTO|UPDATE|DELETE FROM) "(?!django_session)(?!.*SET "last_used_at)')


class Stage:
    """Makes each call on the same scene, by undoing whatever the one before changed."""

    def __init__(self, operator, other_project, hook_url):
        self.operator, self.project = operator, operator.project
        self.client = Client(headers={protocol.VERSION_HEADER: django_settings.QUOTH_VERSION})
        self.ids = set_scene(operator, hook_url) | {"password": PASSWORD}
        self.ids["export"] = b"".join(exports.export(operator, {})).decode()
        added = audit.of_memory(operator, {"record_id": self.ids["record"]}).results[-1]
        self.ids["event"] = str(shapes.event_id(operator, added.seq))
        self.ids |= {"project": str(self.project.id), "ticket": "null", "result": "null"}
        sibling = projects.create(operator.organization, "Sibling")
        self.own_slugs = {"neighbour": sibling.slug}
        self.own_slugs |= dict.fromkeys(["outsider", "foreign-org"], other_project.slug)
        self.people = {r: join(self.project, r) for r in ("owner", "admin", "editor", "viewer")}
        self.people["neighbour"] = join(sibling, "admin", "neighbour")
        self.people["outsider"] = join(other_project, "owner", "outsider")
        self.browsers = {name: _signed_in(user) for name, user in self.people.items()}
        self.tokens = _tokens(operator, access.caller_for_operator(other_project.slug))
        files.OPEN.close_idle()
        self.saved = files.path_of(self.project.id).read_bytes()
        self._restore_memory()
        self.untouched = self._memory_state()

    def call(self, row, name, **ids):
        """The reply, which also says whether the project's memory or the accounts `changed`."""
        self.client.cookies = SimpleCookie()
        if name in self.browsers:
            cookie = django_settings.SESSION_COOKIE_NAME
            self.client.cookies[cookie] = self.browsers[name].cookies[cookie].value
        headers = {"Authorization": f"Bearer {self.tokens[name]}"} if name in self.tokens else {}
        with transaction.atomic():
            if row.preparation and row.allows(name):
                getattr(self, row.preparation)(name)
            before = self._memory_state()
            with _noting_writes() as writes:
                reply = row.send(self.client, self.ids | ids, headers)
            transaction.set_rollback(True)
        buffers.clear_all()
        cache.clear()
        reply.changed_memory = self._memory_state() != before
        if reply.changed_memory or before != self.untouched:
            self._restore_memory()
        reply.changed = reply.changed_memory or bool(writes)
        return reply

    def sample(self, name):
        Project.objects.filter(id=self.project.id).update(is_sample=True)

    def partner(self, name):
        """The last owner cannot leave."""
        if name == "owner":
            join(self.project, "owner", "partner")

    def confirmed(self, name):
        """They have just typed their password."""
        if name in self.browsers:
            self.browsers[name].post("/accounts/reauthenticate/", {"password": PASSWORD})

    def guarded(self, name):
        self.confirmed(name)
        if user := self.people.get(name):
            TOTP.activate(user, "A" * 32)
            RecoveryCodes.activate(user)

    def endorsed(self, name):
        member = access.caller_for_member(self.people[name], self.project.slug)
        assessments.endorse(member, self.ids["record"], {"reason": "Why"})

    def enough_cases(self, name):
        with files.OPEN.use(self.project.id) as memory:
            memory.remember_many(tuning.records())
            memory.add_cases(cases=tuning.cases())

    def compiling(self, name):
        settings.change(self.operator, {"mode": "intelligence", "compiler": providers.NAME})

    def ticket(self, name):
        """A worker has claimed a job, and has its result."""
        self.compiling(name)
        compiler.backfill(self.operator, {})
        with files.OPEN.use(self.project.id) as memory, memory._database.write() as db:
            backlog.hurry(db)
        held = claims.claim(protocol.Claim(worker="w", project=self.project.id, lane="compile"))
        self.ids["ticket"] = held.ticket.model_dump_json()
        self.ids["result"] = to_json(calls.compute(json.loads(held.ticket.task)))

    def _memory_state(self):
        """Every write reaches the log, or the file once the log has been emptied."""
        path, log, _ = files.parts_of(self.project.id)
        return path.exists() and path.stat().st_mtime_ns, log.exists() and log.stat().st_size

    def _restore_memory(self):
        files.OPEN.close_idle(only=self.project.id)
        for part in (parts := files.parts_of(self.project.id)):
            part.unlink(missing_ok=True)
        parts[0].write_bytes(self.saved)
        os.utime(parts[0], ns=(1, 1))


def _signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def _tokens(operator, rival):
    def token(*permissions, by=operator, **limits):
        return keys.create(by, name="Test", permissions=permissions, **limits)[1]

    def organization_token(by):
        return keys.create_for_organization(access.manager_of(by), name="Test")[1]

    ended, revoked = keys.create(operator, name="Test", permissions=["admin"])
    keys.revoke(operator, ended.id)
    return {
        **{permission: token(permission) for permission in EVERY},
        "admin-key": token("admin"),
        "ana": token(*EVERY, user_id="ana"),
        "bram": token(*EVERY, user_id="bram"),
        "scoped": token(*EVERY, scopes=["default"]),
        "elsewhere": token(*EVERY, scopes=["other"]),
        "org": organization_token(operator),
        "revoked": revoked,
        "worker": django_settings.QUOTH_WORKER_TOKENS[0],
        "node": django_settings.QUOTH_NODE_TOKEN,
        "foreign": token("admin", by=rival),
        "foreign-org": organization_token(rival),
    }


@contextmanager
def _noting_writes():
    writes = []

    def note(execute, sql, *arguments):
        writes.extend(filter(_WRITE.match, [sql]))
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        yield writes
