from django import forms

from .base import ServiceForm, choice_field, text_field


class DecisionFilter(ServiceForm):
    q = text_field("Search decisions", "Search words or an anchor", type="search")
    freshness = choice_field(
        "Freshness", ["fresh", "stale", "orphaned", "unchecked"], blank="Any freshness"
    )
    status = forms.ChoiceField(
        label="Show",
        required=False,
        choices=[
            ("", "In force"),
            ("superseded", "Superseded"),
            ("retired", "Retired"),
            ("all", "In force and past"),
        ],
    )
    workspace = text_field("Repository")

    def folded(self) -> list[forms.BoundField]:
        return [self["workspace"]]


class GuardRunFilter(ServiceForm):
    verdict = choice_field(
        "Verdict", ["blocked", "overridden", "advised", "clear"], blank="Any verdict"
    )
    workspace = text_field("Repository", "Any repository")
