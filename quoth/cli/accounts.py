"""`quoth project` and `quoth key`."""

from typing import Annotated

import typer

from .local import on_data_folder
from .output import Json, print_json

commands = typer.Typer()
project_commands = typer.Typer(no_args_is_help=True, help="Create and list projects.")
key_commands = typer.Typer(no_args_is_help=True, help="Create API keys.")
commands.add_typer(project_commands, name="project", rich_help_panel="Server")
commands.add_typer(key_commands, name="key", rich_help_panel="Server")


@project_commands.command("create")
def create_project(
    name: str,
    environment: Annotated[str, typer.Option(help="A label, such as staging.")] = "production",
    as_json: Json = False,
) -> None:
    """Create a project, and a key with every permission."""
    with on_data_folder():
        from django.db import transaction

        from accounts import access, keys, projects
        from accounts.models import Organization, Permission

        with transaction.atomic():
            organization = Organization.objects.order_by("created_at").first()
            project = projects.create(organization, name, environment=environment)
            caller = access.caller_for_operator(project.slug)
            _, token = keys.create(caller, name="First key", permissions=Permission.values)
    if as_json:
        print_json({"project": project.slug, "key": token})
    else:
        typer.echo(f"Created the project {project.slug}. Its key is shown only now:\n{token}")


@project_commands.command("list")
def list_projects(as_json: Json = False) -> None:
    """List the projects in the data folder."""
    with on_data_folder():
        from accounts.models import Project

        found = list(Project.objects.values("slug", "name", "environment"))
    if as_json:
        print_json(found)
    else:
        for project in found:
            typer.echo("{slug}\t{name}\t{environment}".format(**project))


@key_commands.command("create")
def create_key(
    project: Annotated[str, typer.Option(help="The project's slug.")],
    permission: Annotated[
        list[str] | None,
        typer.Option(
            help="read, write, delete or admin. Repeat it. The default is read and write."
        ),
    ] = None,
    user_id: Annotated[str | None, typer.Option(help="Act as this end user alone.")] = None,
    scope: Annotated[list[str] | None, typer.Option(help="Limit it to a scope. Repeat it.")] = None,
    name: str = "Command line key",
    as_json: Json = False,
) -> None:
    """Create an API key."""
    with on_data_folder():
        from accounts import access, keys

        key, token = keys.create(
            access.caller_for_operator(project),
            name=name,
            permissions=permission or keys.DEFAULT_PERMISSIONS,
            user_id=user_id,
            scopes=scope or None,
        )
    if as_json:
        print_json({"id": key.id, "key": token})
    else:
        typer.echo(f"This key may {', '.join(key.permissions)}. It is shown only now:\n{token}")
