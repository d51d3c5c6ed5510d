"""Input past each limit: by one, and by as much as a request can hold."""

import io
import resource
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection

import httpx

from memory.importers import archives, json_entries
from quoth import charsets
from quoth.types.imports import UPLOAD_BYTES
from tests.support.server import eventually

from .probes import LIMITS, Limit
from .promises import Plan, Promise
from .site import MB, Site, call_tool

SECONDS, IMPORT_SECONDS = 2, 20
CAP_MB = 512  # More than the server held when it was idle. The process that imports inherits it.


def run(plan: Plan) -> Iterator[Promise]:
    with Site(plan.folder) as site, site.client(site.add_projects(1)[0].key) as api:
        api.post("records", json={"records": [{"text": "Hi"}], "wait": True}).raise_for_status()
        call_tool(api, "status", b"{}").raise_for_status()
        idle = site.megabytes("VmHWM")
        cap = int(site.megabytes("VmData") + CAP_MB) * MB
        resource.prlimit(site.process.pid, resource.RLIMIT_DATA, (cap, cap))
        seconds, faults = {}, []
        for limit in LIMITS:
            for size in limit.most + 1, limit.far:
                reply = limit.send(api, size)
                seconds[limit.name, size] = reply.elapsed.total_seconds()
                if not is_refusal(limit, reply):
                    faults.append(f"{limit.name}, {size:,}: {reply.status_code} {reply.text[:200]}")
        name = "No input past a limit gets anything but a refusal that names the limit"
        yield Promise.none(name, faults, len(seconds), "requests")
        (name, _), slowest = max(seconds.items(), key=lambda each: each[1])
        result = f"{slowest:.2f} s at most, for {name}"
        yield Promise(f"Each takes under {SECONDS} s", result, slowest < SECONDS)
        yield from _uploads(site, api)
        grown, held = site.megabytes("VmHWM") - idle, api.get("status").json()["records"]
        name = f"Under a cap of {CAP_MB} MB more memory the server goes on, and stores none of it"
        yield Promise(name, f"{grown:.0f} MB more at its peak; {held - 1} stored", held == 1)


def is_refusal(limit: Limit, reply: httpx.Response) -> bool:
    return reply.status_code in (400, 413) and (limit.says or f"{limit.most:,}") in reply.text


def _uploads(site: Site, api: httpx.Client) -> Iterator[Promise]:
    """An import is read by a job, so its refusal is in its report."""
    faults, seconds = [], []
    for name, says, file in _files():
        started = time.monotonic()
        route = f"imports/{api.post('imports', content=file).raise_for_status().json()['id']}"
        eventually(lambda route=route: api.get(route).json()["finished_at"])
        seconds.append(time.monotonic() - started)
        if says not in (report := api.get(route).text + api.get(f"{route}/skips").text):
            faults.append(f"{name}: {report[:600]}")
    with closing(HTTPConnection(site.url.removeprefix("http://"), timeout=SECONDS * 10)) as raw:
        headers = {
            "Authorization": api.headers["Authorization"],
            "Content-Length": UPLOAD_BYTES + 1,
        }
        raw.request("POST", "/api/v1/imports", headers=headers)
        if "GB" not in (report := raw.getresponse().read().decode()):
            faults.append(f"upload: {report}")
    name = "No file past a limit is imported, and each report names the limit"
    yield Promise.none(name, faults, len(seconds) + 1, "files")
    name = f"Each takes under {IMPORT_SECONDS} s"
    yield Promise(name, f"{max(seconds):.1f} s at most", max(seconds) < IMPORT_SECONDS)


def _files() -> Iterator[tuple[str, str, bytes]]:
    line = b'{"text": "Hi"}\n'
    yield "expansion", "unpacks to more", _zipped({"a.jsonl": b" " * 2 * archives.LEAST_BYTES})
    many = dict.fromkeys(map("{}.jsonl".format, range(archives.MEMBERS + 1)), b"")
    yield "files", f"{archives.MEMBERS:,}", _zipped(many)
    deep = line
    for _ in range(archives.DEPTH + 1):
        deep = _zipped({"inner": deep})
    yield "depth", "deep", deep
    values = json_entries.ITEM_VALUES
    yield "values", f"{values:,}", b'[{"messages": [' + b"{}," * 2 * values + b"{}]}]"
    long = b"text,role\n" + b"x" * (charsets.LINE_LENGTH + MB) + b",user\n"
    yield "line", f"{charsets.LINE_LENGTH:,}", long


def _zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(held := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return held.getvalue()
