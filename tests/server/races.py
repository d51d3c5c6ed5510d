"""Make conflicting changes to accounts all at once, on the control plane that is configured."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection

from quoth.server import startup

AT_ONCE = 8


def race(change):
    """The results of those that were not refused. Any other failure is raised."""
    start = Barrier(AT_ONCE)

    def run(number):
        connection.ensure_connection()
        start.wait()
        with suppress(PermissionDenied, ValidationError):
            return change(number)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        return [result for result in pool.map(run, range(AT_ONCE)) if result]


def main():
    startup.prepare()
    from accounts import access, audit, invitations, keys, projects, setup, team
    from accounts.models import Organization

    home = Organization.objects.create(name="Acme")
    manager = access.Manager(home, "operator", "cli")
    users = [setup.create_user(f"owner{number}@example.com", None) for number in range(AT_ONCE)]
    owners = [home.members.create(user=user, is_owner=True) for user in users]
    race(lambda number: team.set_role(manager, owners[number].id, team.MEMBER))
    slugs = race(lambda _: projects.create(home, "Support").slug)
    caller = access.caller_for_operator("support")
    offer = invitations.invite(caller, email="new@example.com", role="viewer", origin="")
    token = offer.link.removeprefix("/join/")
    key, _ = keys.create(caller, name="Shared")
    return {
        "owners left": home.members.filter(is_owner=True).count(),
        "slugs": len(set(slugs)),
        "sign-ups by one link": len(race(lambda _: invitations.sign_up(token, "correct horse"))),
        "rotations of one key": len(race(lambda _: keys.rotate(caller, key.id))),
        "audit broken at": audit.verify()[2],
    }


if __name__ == "__main__":
    print(json.dumps(main()))
