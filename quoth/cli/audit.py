"""`quoth audit`."""

from dataclasses import asdict

import click

from .local import on_data_folder
from .output import json_option, print_json

audit_commands = click.Group("audit", help="Check the audit trails.")


@audit_commands.command()
@json_option
def verify(as_json: bool) -> None:
    """Check the hash chain of accounts and of each project here. Exits 1 if any is broken."""
    with on_data_folder():
        from accounts import nodes
        from accounts.access import caller_for_operator
        from memory.services import audit

        checks = {"accounts": audit.verify_accounts()}
        for slug in nodes.own_projects().values_list("slug", flat=True):
            checks[f"project {slug}"] = audit.verify_memory(caller_for_operator(slug))
    if as_json:
        print_json({trail: asdict(check) for trail, check in checks.items()})
    else:
        for trail, check in checks.items():
            verdict = f"BROKEN at entry {check.broken_at}" if check.broken_at else "intact"
            click.echo(
                f"{trail}: {verdict}, {check.entries} sound entries, head {check.head or '-'}"
            )
    raise SystemExit(any(check.broken_at for check in checks.values()))
