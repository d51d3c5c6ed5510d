from dashboard.forms.base import EditForm, number_field


class QuotaForm(EditForm):
    recalls_per_month = number_field("Recalls a month", "No limit")
    records_per_month = number_field("Records written a month", "No limit")
    storage_megabytes = number_field("Storage, MB", "No limit")
