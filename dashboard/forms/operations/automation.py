from typing import get_args

from django import forms

from dashboard.forms.base import (
    EditForm,
    FilterForm,
    ServiceForm,
    choice_field,
    number_field,
    text_field,
)
from quoth.types.automations import AutomationName


class ReceiptFilter(FilterForm):
    automation = choice_field("Automation", get_args(AutomationName), blank="Any automation")


class BudgetsForm(EditForm):
    spending_cap_usd = forms.FloatField(
        label="Spending cap (US dollars a month)",
        required=False,
        widget=forms.NumberInput({"placeholder": "No cap", "step": "any"}),
    )
    token_cap = number_field("Token cap (a month)", "No cap")
    retention_limit = number_field("Most records for a run of retention", "No limit")
    tuning_limit = forms.IntegerField(label="Most cases for a run of tuning")


class StopForm(ServiceForm):
    clear_queue = forms.BooleanField(
        label="Take them off the queue",
        required=False,
        help_text="They can still be recalled, and only a backfill would compile them.",
    )
    reason = text_field("Reason", "Optional, for the audit trail")
