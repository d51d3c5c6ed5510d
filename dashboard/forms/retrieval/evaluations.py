from typing import Any

from django import forms

from dashboard.forms.base import ServiceForm, number_field, text_field
from quoth.types.evaluations import NewEvaluation


class EvaluationForm(ServiceForm):
    label = text_field("Label", "What has changed?")
    limit = number_field("Hits that count", NewEvaluation.model_fields["limit"].default)
    recall_only = forms.BooleanField(
        label="Measure recall alone, and call no model", required=False
    )

    def evaluation(self) -> dict[str, Any]:
        given = self.given()
        return {"answers": not given.pop("recall_only", False), **given}


class UploadForm(ServiceForm):
    file = forms.FileField(
        label="CSV or JSON Lines",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.jsonl,.ndjson,.json"}),
    )
