"""The most that one call may hold. docs/limits.md lists these for users."""

JSON_VALUES = 1_000_000  # In a request's body, counting the names of fields.
TEXT_BYTES = 1024 * 1024
RECORDS_PER_WRITE = 1000
NAME_LENGTH = 256  # Ids, scopes, speakers and tags.
POINTER_LENGTH = 2048
REASON_LENGTH = 1000
TAGS = 100
LINKS = 100
METADATA_BYTES = 64 * 1024
METADATA_DEPTH = 16

QUERY_LENGTH = 20_000  # Of a search. A recall takes a query of any length.
CHAT_MESSAGES = 10_000
RESULTS = 200
TOKEN_BUDGET = 1_000_000
ASK_TOKEN_BUDGET = 100_000  # Each token is paid for, at every call.
ASK_RECALLS = 5
SCOPES = 100
FILTER_CONDITIONS = 100
FILTER_DEPTH = 8
FILTER_VALUES = 1000
FILTER_VALUE_LENGTH = 20_000  # One string, or the name of a field.
FILTER_LENGTH = 300_000  # All of them together: room for the most ids, at their longest.
QUERY_SECONDS = 10
EXCLUSIONS = 5000
SUMMARY_DAYS = 3660
