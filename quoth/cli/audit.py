"""`quoth audit`."""

from dataclasses import asdict

import typer

from .local import on_data_folder
from .output import Json, print_json

commands = typer.Typer()
audit_commands = typer.Typer(no_args_is_help=True, help="Check the audit trails.")
commands.add_typer(audit_commands, name="audit", rich_help_panel="Server")


@audit_commands.command()
def verify(as_json: Json = False) -> None:
    """Check the hash chain of accounts and of each project. Exits 1 if any is broken."""
    with on_data_folder():
        from accounts.access import caller_for_operator
        from accounts.models import Project
        from memory.services import audit

        checks = {"accounts": audit.verify_accounts()}
        for slug in Project.objects.values_list("slug", flat=True):
            checks[f"project {slug}"] = audit.verify_memory(caller_for_operator(slug))
    if as_json:
        print_json({trail: asdict(check) for trail, check in checks.items()})
    else:
        for trail, check in checks.items():
            verdict = f"BROKEN at entry {check.broken_at}" if check.broken_at else "intact"
            typer.echo(
                f"{trail}: {verdict}, {check.entries} sound entries, head {check.head or '-'}"
            )
    raise typer.Exit(any(check.broken_at for check in checks.values()))
