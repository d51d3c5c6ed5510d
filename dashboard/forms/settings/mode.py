from typing import Any

from django import forms

from dashboard.forms.base import EditForm
from quoth.engine.compiler.providers.endpoints import CompilerOffer
from quoth.types.settings import Settings

MODES = [
    ("private", "Private: no generative model, and nothing is sent out"),
    ("intelligence", "Intelligence: a model draws cited facts from what is written"),
]
CAPTURE = [
    ("sessions", "Whole sessions"),
    ("preferences", "Only stated preferences and standing instructions"),
    ("manual", "Nothing, unless asked"),
]
DERIVED = [("keep", "Keep them"), ("purge", "Purge them")]


class ModeForm(EditForm):
    UNSTORED = ("derived",)

    mode = forms.ChoiceField(choices=MODES, widget=forms.RadioSelect)
    compiler = forms.TypedChoiceField(
        required=False,
        empty_value=None,
        help_text="It is sent new messages and notes, and some of the same user's facts.",
    )
    capture = forms.ChoiceField(
        label="Agents' hooks store",
        choices=CAPTURE,
        help_text="In Private mode, rules also turn stated preferences into facts, unless this is "
        "set to nothing.",
    )
    require_approval = forms.BooleanField(
        required=False,
        help_text="Facts, summaries, lessons and notes that programs write wait for a person's "
        "review, and are not recalled until then.",
    )
    approvals_required = forms.IntegerField(
        required=False,
        help_text="From 1 to 10 different reviewers, to approve a proposal or to keep a disputed "
        "record. With more than one, what people write waits too. One rejection is final.",
    )
    derived = forms.ChoiceField(choices=DERIVED, required=False, widget=forms.RadioSelect)

    def __init__(self, data: Any, current: Settings, offers: list[CompilerOffer]) -> None:
        super().__init__(data, initial=current.model_dump())
        labels = {offer.name: _label(offer) for offer in offers}
        if current.compiler:
            labels.setdefault(current.compiler, f"{current.compiler} (no longer defined)")
        self.fields["compiler"].choices = [("", "None"), *labels.items()]  # type: ignore[attr-defined]

    def clean_approvals_required(self) -> int:
        """Left empty, it stays as it is."""
        given: int | None = self.cleaned_data["approvals_required"]
        return self.initial["approvals_required"] if given is None else given

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("mode") == "intelligence" and given.get("compiler", "") is None:
            self.add_error("compiler", "Intelligence mode needs a compiler.")
        if "asked" in self.data and given.get("mode") == "private" and not given.get("derived"):
            self.add_error("derived", "Choose whether to keep them or purge them.")


def _label(offer: CompilerOffer) -> str:
    about = "wrongly defined" if offer.problem else offer.model or offer.provider
    return f"{offer.name} ({about})"
