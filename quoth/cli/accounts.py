"""`quoth project`, `quoth key` and `quoth user`."""

from typing import Annotated

import typer

from ..credentials import DEFAULT_URL
from .local import on_data_folder
from .output import Json, fail, print_json

commands = typer.Typer()
project_commands = typer.Typer(no_args_is_help=True, help="Create and list projects.")
key_commands = typer.Typer(no_args_is_help=True, help="Create API keys.")
user_commands = typer.Typer(no_args_is_help=True, help="List accounts, and recover one.")
commands.add_typer(project_commands, name="project", rich_help_panel="Server")
commands.add_typer(key_commands, name="key", rich_help_panel="Server")
commands.add_typer(user_commands, name="user", rich_help_panel="Server")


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
    requests_per_minute: Annotated[int | None, typer.Option(help="Its own rate limit.")] = None,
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
            requests_per_minute=requests_per_minute,
        )
    if as_json:
        print_json({"id": key.id, "key": token})
    else:
        typer.echo(f"This key may {', '.join(key.permissions)}. It is shown only now:\n{token}")


@key_commands.command("create-for-organization")
def create_organization_key(
    project: Annotated[str, typer.Option(help="The slug of any project in the organization.")],
    name: str = "Command line key",
    as_json: Json = False,
) -> None:
    """Create a key that manages projects, members and keys, and reads no memory."""
    with on_data_folder():
        from accounts import access, keys

        caller = access.caller_for_operator(project)
        if caller.project.organization is None:
            fail("There is no organization yet. Open the setup link that `quoth serve` prints.")
        key, token = keys.create_for_organization(access.manager_of(caller), name=name)
    if as_json:
        print_json({"id": key.id, "key": token})
    else:
        typer.echo(f"This key manages {caller.organization.name}. It is shown only now:\n{token}")


@user_commands.command("list")
def list_users(as_json: Json = False) -> None:
    """List the people who can sign in, and the organizations that they own."""
    with on_data_folder():
        from accounts.access import organizations_owned
        from accounts.models import User

        users = User.objects.order_by("email")
        found = {user.email: [each.name for each in organizations_owned(user)] for user in users}
    if as_json:
        print_json([{"email": email, "owns": owned} for email, owned in found.items()])
    else:
        for email, owned in found.items():
            typer.echo(f"{email}\towner of {', '.join(owned)}" if owned else email)


@user_commands.command("recover")
def recover_user(
    email: str,
    remove_2fa: Annotated[
        bool, typer.Option("--remove-2fa", help="Also remove their authenticator app and codes.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option(
            envvar="QUOTH_PUBLIC_URL", help="Where the dashboard is, if not where it last listened."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a one-time link with which someone sets a new password."""
    with on_data_folder():
        from accounts import credentials

        path = credentials.recover(email, remove_second_factor=remove_2fa)
        link = (url or _last_address()).rstrip("/") + path
    if as_json:
        print_json({"link": link})
    else:
        removed = "Two-factor sign-in is now off. " if remove_2fa else ""
        typer.echo(f"{removed}This link sets a new password. It works once, for two hours:\n{link}")


def _last_address() -> str:
    from ..server.worker_settings import recorded_url

    try:
        return recorded_url()
    except (OSError, ValueError, LookupError, TypeError):  # No server has started here yet.
        return DEFAULT_URL
