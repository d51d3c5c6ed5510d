from .base import ServiceForm
from .setup import SetupForm


class PasswordForm(ServiceForm):
    password = SetupForm.base_fields["password"]
