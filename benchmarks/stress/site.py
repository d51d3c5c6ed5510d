"""A server with an owner and any number of projects, and what the system says of its processes."""

from dataclasses import dataclass
from pathlib import Path

import httpx

from quoth.engine.embeddings.embedders import DEFAULT_MODEL
from tests.support.server import Server, eventually, project_file

from ..processes import Figure, memory_of, share_of

MB = 1024**2
OWNER = {"email": "owner@example.com", "password": "correct horse battery"}


@dataclass(frozen=True, slots=True)
class Project:
    slug: str
    key: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}


def call_tool(api: httpx.Client, name: str, arguments: bytes) -> httpx.Response:
    """Over MCP, with arguments that are JSON already."""
    call = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%b","arguments":%b}}'
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = call % (name.encode(), arguments)
    return api.post(api.base_url.join("/mcp"), content=body, headers=headers)


class Site(Server):
    """It runs the default embedding model, and its `browser` is signed in as the owner."""

    def __init__(self, folder: Path, **options: object) -> None:
        super().__init__(folder, **{"QUOTH_EMBEDDING_MODEL": DEFAULT_MODEL, **options})

    def __enter__(self) -> "Site":
        try:
            self.start()
            self.browser = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
            token = self.browser.get(self.setup_link).cookies["quoth_csrf"]
            form = {"organization": "Acme", "project": "First", "csrfmiddlewaretoken": token}
            self.browser.post(self.setup_link, data=OWNER | form)
            made = self.run("key", "create-for-organization", "--project", "first")
            self.organization_key = made.stdout.split()[-1]
        except BaseException:
            self.stop()
            raise
        return self

    def add_projects(self, count: int) -> list[Project]:
        with self.client(self.organization_key) as api:
            made = [api.post("projects", json={"name": f"Project {n}"}) for n in range(count)]
        slugs = [reply.raise_for_status().json()["slug"] for reply in made]
        return [Project(slug, self.add_key(slug)) for slug in slugs]

    def add_key(self, slug: str) -> str:
        with self.client(self.organization_key) as api:
            made = api.post(
                f"projects/{slug}/keys", json={"name": "Stress", "permissions": ["admin"]}
            )
        return str(made.raise_for_status().json()["key"])

    def delete_project(self, project: Project) -> None:
        with self.client(self.organization_key) as api:
            why = {"reason": "Its scenario is over"}
            api.request("DELETE", f"projects/{project.slug}", json=why).raise_for_status()

    def file_of(self, project: Project) -> Path:
        return project_file(self.data, project.slug)

    def finish_jobs(self, projects: list[Project]) -> None:
        with self.client(self.organization_key) as api:
            for project in projects:
                eventually(
                    lambda project=project: (
                        not api.get("status", headers=project.headers).json()["jobs"]["pending"]
                    ),
                    seconds=180,
                )

    def megabytes(self, figure: Figure) -> float:
        """Of a server with one process."""
        return memory_of(self.process.pid, figure) / MB

    def all_megabytes(self) -> float:
        return sum(map(share_of, [self.process.pid, *self.workers])) / MB

    def open_files(self) -> int:
        folders = (Path(f"/proc/{pid}/fd") for pid in [self.process.pid, *self.workers])
        return sum(len(list(folder.iterdir())) for folder in folders)
