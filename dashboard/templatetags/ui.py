"""The tags of the design system. docs/dashboard-development.md describes each one."""

from collections.abc import Callable
from typing import Any

from django import template
from django.http import HttpRequest
from django.template import Context
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from dashboard import formatting, profiles
from dashboard.pages import changed_url, url_of

register = template.Library()

# By their folder in templates/components/.
INLINE = {
    "forms": "errors field fields filter_chips live_errors search_box stamp",
    "overlays": "toast",
    "surfaces": "pager",
    "values": "badge bar chart record_meta score snippet stat",
}
ENCLOSING = {
    "forms": "filter_bar",
    "overlays": "confirm dialog drawer menu",
    "surfaces": "card disclosure empty notice page_head table",
}
# A component sees its own arguments and these, so a page's variables cannot leak into it.
_INHERITED = ("request", "csrf_token", "project")
_TAB = mark_safe("<!--tab-->")


def _render(context: Context, name: str, arguments: dict[str, Any]) -> SafeString:
    assert context.template
    component = context.template.engine.get_template(f"components/{name}.html")
    inherited = {key: context.get(key) for key in _INHERITED}
    return component.render(context.new(inherited | arguments))


def _inline(name: str) -> Callable[..., SafeString]:
    def tag(context: Context, value: Any = None, **arguments: Any) -> SafeString:
        return _render(context, name, {"value": value, **arguments})

    return tag


def _enclosing(name: str) -> Callable[..., SafeString]:
    def tag(context: Context, content: str, **arguments: Any) -> SafeString:
        return _render(context, name, {"content": mark_safe(content.strip()), **arguments})

    return tag


for _folder, _names in INLINE.items():
    for _name in _names.split():
        register.simple_tag(_inline(f"{_folder}/{_name}"), takes_context=True, name=_name)
for _folder, _names in ENCLOSING.items():
    for _name in _names.split():
        _tag = _enclosing(f"{_folder}/{_name}")
        register.simple_block_tag(_tag, takes_context=True, name=_name)
for _filter in (*formatting.FILTERS, profiles.subject):
    register.filter(_filter)


@register.simple_block_tag
def capture(content: str) -> SafeString:
    """Markup to pass to a component: `{% capture as actions %}…{% endcapture %}`."""
    return mark_safe(content.strip())


@register.simple_block_tag(takes_context=True)
def tab(context: Context, content: str, label: str) -> SafeString:
    """Waits for the enclosing `tabs`, which counts the markers to know how many are its own."""
    waiting = context.render_context.get("tabs") or []
    context.render_context["tabs"] = [*waiting, (label, content)]
    return _TAB


@register.simple_block_tag(takes_context=True)
def tabs(context: Context, content: str, id: str, label: str) -> SafeString:
    waiting = context.render_context["tabs"]
    first = len(waiting) - content.count(_TAB)
    context.render_context["tabs"] = waiting[:first]
    return _render(context, "surfaces/tabs", {"id": id, "label": label, "tabs": waiting[first:]})


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("vendor/lucide/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.simple_tag(takes_context=True)
def page_url(context: Context, name: str, *args: Any, **query: Any) -> str:
    """The address of one of the current project's pages. Empty parameters are left out."""
    given = {key: value for key, value in query.items() if value not in (None, "")}
    return url_of(context["project"], name, *args, **given)


@register.simple_tag(takes_context=True)
def opens(context: Context, overlay: str, name: str, *args: Any, **query: Any) -> SafeString:
    """The attributes of a link that opens a page in the `drawer` or as a `dialog`."""
    url = page_url(context, name, *args, **query)
    return format_html('href="{0}" hx-get="{0}" hx-target="#{1}"', url, overlay)


@register.filter
def paired(these: list[Any], those: list[Any]) -> list[tuple[Any, Any]]:
    return list(zip(these, those, strict=True))


@register.filter
def without(request: HttpRequest, name: str) -> str:
    """The first page of this list, with one filter taken off."""
    return changed_url(request.path, request.GET, **{name: []}, after=[], record=[])
