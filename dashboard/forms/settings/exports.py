from django import forms

from dashboard.forms.base import ServiceForm, text_field


class ExportForm(ServiceForm):
    user_id = forms.CharField(
        label="User", strip=False, required=False, widget=forms.TextInput({"required": True})
    )
    reason = text_field("Reason", help_text="Optional. It is kept in the audit trail.")

    def clean_user_id(self) -> str:
        """A link whose user was left blank must not hand over everyone's records."""
        if "user_id" in self.data and not self.cleaned_data["user_id"]:
            raise forms.ValidationError("Name the user to export.")
        return str(self.cleaned_data["user_id"])
