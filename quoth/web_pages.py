"""The text of some HTML, as Markdown: for a synced page, and for a reply in an export."""

from .types.errors import InvalidInput

DEEPEST_TAG = 512  # As in browsers.
NESTED = "Its HTML is nested too deeply."


def text_of(html: str) -> str:
    """Headings, lists, tables and code keep their marks, and sentences get none for emphasis."""
    import html_to_markdown as library  # It is native code, which few commands need.

    options = library.ConversionOptions(
        extract_metadata=False,
        compact_tables=True,
        bullets="-",
        strip_tags=["b", "strong", "i", "em"],
        inline_data_media="alt_text_only",
        max_depth=DEEPEST_TAG,
        # Its own cleaning also takes an article's header, and a page that is one form.
        preprocessing=library.PreprocessingOptions(enabled=False),
        exclude_selectors=["nav", "svg"],
    )
    try:
        found = library.convert(html.encode(errors="replace").decode(), options)
    except Exception:  # It has no one class for them.
        raise InvalidInput("Its HTML cannot be read.") from None
    if any("depth limit" in warning.message for warning in found.warnings):
        raise InvalidInput(NESTED)  # It has left out what lies deeper.
    return (found.content or "").strip()
