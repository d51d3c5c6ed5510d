from django import forms

from dashboard.forms.base import FilterForm, choice_field, id_field, text_field


class DecisionFilter(FilterForm):
    FOLDED = ("workspace",)

    q = text_field("Search decisions", "Search words or an anchor", type="search")
    freshness = choice_field(
        "Freshness", ["fresh", "stale", "orphaned", "unchecked"], blank="Any freshness"
    )
    status = forms.ChoiceField(
        label="Show",
        required=False,
        choices=[
            ("", "In force"),
            ("proposed", "Waiting for review"),
            ("superseded", "Superseded"),
            ("retired", "Retired"),
            ("all", "In force and past"),
        ],
    )
    workspace = id_field("Repository")


class GuardRunFilter(FilterForm):
    verdict = choice_field(
        "Verdict", ["blocked", "overridden", "advised", "clear"], blank="Any verdict"
    )
    workspace = id_field("Repository", "Any repository")
