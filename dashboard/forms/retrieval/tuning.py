from dashboard.forms.base import ServiceForm, number_field
from quoth.types.tuning import NewTuning


class TuningForm(ServiceForm):
    limit = number_field("Hits that count", NewTuning.model_fields["limit"].default)
