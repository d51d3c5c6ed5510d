"""`quoth project`, `quoth key` and `quoth user`."""

import click

from ..credentials import DEFAULT_URL
from .local import on_data_folder
from .output import fail, json_option, listed, print_json, warn

project_commands = click.Group("project", help="Create, list and move projects.")
key_commands = click.Group("key", help="Create API keys.")
user_commands = click.Group("user", help="List accounts, and recover one.")


@project_commands.command("create")
@click.argument("name")
@click.option("--environment", default="production", help="A label, such as staging.")
@json_option
def create_project(name: str, environment: str, as_json: bool) -> None:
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
        click.echo(f"Created the project {project.slug}. Its key is shown only now:\n{token}")


@project_commands.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects, and among several servers the node of each."""
    with on_data_folder():
        from accounts.models import Project

        found = [
            {"slug": one.slug, "name": one.name, "environment": one.environment}
            | ({"node": one.node.name} if one.node else {})
            for one in Project.objects.select_related("node")
        ]
    if as_json:
        print_json(found)
    else:
        for project in found:
            click.echo("\t".join(project.values()))


@project_commands.command("move")
@click.argument("slug", help="The project's slug.")
@click.argument("node", help="The name of the node that is to have it.")
@json_option
def move_project(slug: str, node: str, as_json: bool) -> None:
    """Move a project to another node while it is in use, and wait until it is there."""
    with on_data_folder():
        from accounts import access
        from memory.services.nodes import moves

        caller = access.caller_for_operator(slug)
        try:
            outcome = moves.move(caller, node)
        except KeyboardInterrupt:  # The move has been called off, unless it had just arrived.
            caller.project.refresh_from_db()
            warn(f"Interrupted. {slug} is on {caller.project.node}.")
            raise
    if outcome == "copy_left":
        warn("Its old node still has a copy, and removes that once both nodes are up.")
    if as_json:
        print_json({"project": slug, "node": node, "outcome": outcome})
    else:
        click.echo(f"{slug} is {'already' if outcome == 'already_there' else 'now'} on {node}.")


@key_commands.command("create")
@click.option("--project", required=True, help="The project's slug.")
@click.option(
    "--permission",
    multiple=True,
    callback=listed,
    help="read, write, delete or admin. Repeat it. The default is read and write.",
)
@click.option("--user-id", help="Act as this end user alone.")
@click.option("--scope", multiple=True, callback=listed, help="Limit it to a scope. Repeat it.")
@click.option("--requests-per-minute", type=int, help="Its own rate limit.")
@click.option("--name", default="Command line key")
@json_option
def create_key(
    project: str,
    permission: list[str] | None,
    user_id: str | None,
    scope: list[str] | None,
    requests_per_minute: int | None,
    name: str,
    as_json: bool,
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
        click.echo(f"This key may {', '.join(key.permissions)}. It is shown only now:\n{token}")


@key_commands.command("create-for-organization")
@click.option("--project", required=True, help="The slug of any project in the organization.")
@click.option("--name", default="Command line key")
@json_option
def create_organization_key(project: str, name: str, as_json: bool) -> None:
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
        click.echo(f"This key manages {caller.organization.name}. It is shown only now:\n{token}")


@user_commands.command("list")
@json_option
def list_users(as_json: bool) -> None:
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
            click.echo(f"{email}\towner of {', '.join(owned)}" if owned else email)


@user_commands.command("recover")
@click.argument("email")
@click.option("--remove-2fa", is_flag=True, help="Also remove their authenticator app and codes.")
@click.option(
    "--url",
    show_envvar=True,
    envvar="QUOTH_PUBLIC_URL",
    help="Where the dashboard is, if not where it last listened.",
)
@json_option
def recover_user(email: str, remove_2fa: bool, url: str | None, as_json: bool) -> None:
    """Print a one-time link with which someone sets a new password."""
    with on_data_folder():
        from accounts import credentials

        path = credentials.recover(email, remove_second_factor=remove_2fa)
        link = (url or _last_address()).rstrip("/") + path
    if as_json:
        print_json({"link": link})
    else:
        removed = "Two-factor sign-in is now off. " if remove_2fa else ""
        click.echo(f"{removed}This link sets a new password. It works once, for two hours:\n{link}")


def _last_address() -> str:
    from ..server.worker_settings import recorded_url

    try:
        return recorded_url()
    except (OSError, ValueError, LookupError, TypeError):  # No server has started here yet.
        return DEFAULT_URL
