"""Every number in docs/limits.md's table is the one that the code holds."""

import re
from pathlib import Path

from django.conf import settings

from accounts import keys
from memory.importers import archives, json_entries
from memory.services.webhooks import destinations, endpoints
from quoth import charsets
from quoth.engine import base
from quoth.engine.compiler.claims import grounds
from quoth.engine.db import connection, filters
from quoth.engine.evaluations.store import MOST_UNFINISHED
from quoth.engine.records import search
from quoth.server.http import admission, connections
from quoth.sources import conversion
from quoth.types import decisions, evaluations, imports, limits, sources

PAGE = Path(__file__).parent.parent / "docs" / "limits.md"
UNITS = {"": 1, "KB": 1024, "MB": 1024**2, "GB": 1024**3}

IN_CODE = {
    "A body, other than an import's": [settings.QUOTH_REQUEST_BYTES],
    "Values and field names in a JSON body": [limits.JSON_VALUES],
    "Records in a write, or ids in an erasure": [limits.RECORDS_PER_WRITE],
    "Hits, or a page of a list": [limits.RESULTS],
    "A reason": [limits.REASON_LENGTH],
    "Text": [limits.TEXT_BYTES],
    "An id, scope, speaker or tag": [limits.NAME_LENGTH],
    "A source pointer or a synced file's path": [limits.POINTER_LENGTH],
    "Tags": [limits.TAGS],
    "Links, and citations": [limits.LINKS],
    "Metadata": [limits.METADATA_BYTES, limits.METADATA_DEPTH],
    "Messages in a recall": [limits.CHAT_MESSAGES],
    "A list's `q`, or a case's query": [limits.QUERY_LENGTH],
    "Different words in a list's `q`": [search.MAX_SEARCH_TERMS],
    "A token budget": [limits.TOKEN_BUDGET],
    "Scopes": [limits.SCOPES],
    "Filters": [limits.FILTER_CONDITIONS, limits.FILTER_VALUES, limits.FILTER_DEPTH],
    "A string in a filter, and all of them together": [
        limits.FILTER_VALUE_LENGTH,
        limits.FILTER_LENGTH,
    ],
    "The text after `icontains`": [filters.LONGEST_PART],
    "Each list in `exclude`": [limits.EXCLUSIONS],
    "A project's unfinished uploads, together": [imports.UPLOAD_BYTES, imports.UNFINISHED],
    "An archive": [archives.MEMBERS, archives.DEPTH],
    "An archive, unpacked": [archives.EXPANSION, archives.LEAST_BYTES, archives.MOST_BYTES],
    "A conversation in a JSON file": [json_entries.ITEM_LENGTH, json_entries.ITEM_VALUES],
    "A line": [charsets.LINE_LENGTH],
    "Files in a source": [sources.FILES],
    "A file": [sources.FILE_BYTES, sources.SECTIONS_PER_FILE],
    "A PDF, Word or HTML file": [
        conversion.FILE_BYTES,
        conversion.MOST_PAGES,
        sources.FILE_BYTES,
        conversion.PATIENCE_SECONDS,
    ],
    "Patterns to include, and to exclude": [sources.PATTERNS],
    "Files in a request": [sources.FILES_PER_WRITE // 2],
    "Kept from one call to a model": [grounds.MOST_FACTS, grounds.MOST_LESSONS],
    "An ask's recalls, and the token budget of each": [limits.ASK_RECALLS, limits.ASK_TOKEN_BUDGET],
    "A decision's text, and its rationale": [limits.QUERY_LENGTH],
    "Rules of a decision, and paths of a rule": [decisions.MOST_RULES],
    "Decisions that a model judges at once": [decisions.MOST_JUDGED],
    "Evaluation cases in an upload": [evaluations.CASES_PER_WRITE],
    "Unfinished evaluations": [MOST_UNFINISHED],
    "Webhooks": [endpoints.MOST_WEBHOOKS],
    "A key's rate limit": [keys.HIGHEST_RATE],
    "The overlap of a rotated key": [keys.LONGEST_OVERLAP.days],
    "For a query, before a 400": [limits.QUERY_SECONDS],
    "For a thread, before a 503": [admission.WAIT_SECONDS],
    "For other writers, before a 503": [connection.LOCK_WAIT_SECONDS],
    "For embeddings, with `wait`": [base.WAIT_SECONDS],
    "For a client that has stopped sending or reading": [connections.STALL_SECONDS],
    "For a webhook's receiver": [destinations.TOTAL_SECONDS],
}


def numbers(cell):
    found = re.findall(r"(?<![\w-])(\d+(?:,\d{3})*)(?: ([KMG]B))?", cell)
    return [int(digits.replace(",", "")) * UNITS[unit] for digits, unit in found]


def test_the_table_says_what_the_code_holds():
    table = PAGE.read_text().partition("\n## ")[0]
    rows = re.findall(r"^\| (.+?) \| (\d.*) \|$", table, re.MULTILINE)
    assert {what: numbers(most) for what, most in rows} == IN_CODE
