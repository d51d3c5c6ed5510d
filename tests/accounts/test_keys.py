import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from accounts import access, keys
from accounts.models import ApiKey


def test_only_a_hash_of_the_token_is_stored(operator):
    key, token = keys.create(operator, name="Agent")
    assert token.startswith("qth_")
    assert token not in str(ApiKey.objects.values().get())
    assert access.caller_for_key(token).key == key


@pytest.mark.parametrize(
    ("limits", "field"),
    [
        ({"permissions": ["root"]}, "permissions"),
        ({"permissions": []}, "permissions"),
        ({"permissions": ["admin"], "user_id": "ana"}, "permissions"),
        ({"user_id": ""}, "user_id"),
        ({"scopes": []}, "scopes"),
    ],
)
def test_a_key_that_would_be_wider_than_meant_is_refused(operator, limits, field):
    with pytest.raises(ValidationError) as refusal:
        keys.create(operator, name="Agent", **limits)
    assert list(refusal.value.message_dict) == [field]


def test_an_editor_cannot_make_keys(project, editor):
    with pytest.raises(PermissionDenied):
        keys.create(access.caller_for_member(editor, project.slug), name="Mine")
