from typing import Any

from django import forms

from dashboard.forms.base import EditForm
from memory.services.settings import offered_models
from quoth.engine.embeddings.embedders import DEFAULT_MODEL, MULTILINGUAL_MODEL
from quoth.types.settings import Settings

MODEL_LABELS = {
    "default": "The server's default",
    DEFAULT_MODEL: "English: small and fast",
    MULTILINGUAL_MODEL: "Multilingual: about 50 languages, and matches across them",
}


class MemorySettingsForm(EditForm):
    embedding_model = forms.ChoiceField(
        help_text="A change rebuilds vectors in the background, and recall keeps working. "
        "The server's operator can offer others in QUOTH_EMBEDDING_MODELS."
    )
    keep_query_text = forms.BooleanField(
        label="Keep the text of queries",
        required=False,
        help_text="Without it, a run still shows its hits and timings, but cannot be replayed.",
    )
    redact_secrets = forms.BooleanField(
        label="Remove secrets",
        required=False,
        help_text="API keys, tokens, private keys, passwords, card and social security numbers, "
        "one-time links and <private> blocks.",
    )
    redact_personal = forms.BooleanField(
        label="Remove personal data",
        required=False,
        help_text="Email addresses, phone numbers and public IP addresses.",
    )

    def __init__(self, data: Any, current: Settings) -> None:
        super().__init__(data, initial=current.model_dump())
        models = dict.fromkeys([*offered_models(), current.embedding_model])
        labels = [(name, MODEL_LABELS.get(name, name)) for name in models]
        self.fields["embedding_model"].choices = labels  # type: ignore[attr-defined]
