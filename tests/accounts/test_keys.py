from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from accounts import access, keys
from accounts.models import ApiKey, AuditEntry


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
        ({"requests_per_minute": 0}, "requests_per_minute"),
    ],
)
def test_a_key_that_would_be_wider_than_meant_is_refused(operator, limits, field):
    with pytest.raises(ValidationError) as refusal:
        keys.create(operator, name="Agent", **limits)
    assert list(refusal.value.message_dict) == [field]


def test_an_editor_cannot_make_keys(project, editor):
    with pytest.raises(PermissionDenied):
        keys.create(access.caller_for_member(editor, project.slug), name="Mine")


def test_authenticating_again_takes_one_query(api, organization_api, django_assert_num_queries):
    access.caller_for_key(api.token), access.manager_for_key(organization_api.token)
    with django_assert_num_queries(1):
        assert access.caller_for_key(api.token).project.slug == "support"
    with django_assert_num_queries(1):
        assert access.manager_for_key(organization_api.token).organization.name == "Acme"


def test_rotation_keeps_the_limits_and_ends_the_old_key_after_the_overlap(operator, monkeypatch):
    now = timezone.now()
    limits = {"user_id": "ana", "scopes": ["trips"], "requests_per_minute": 9}
    old, old_token = keys.create(operator, name="Agent", expires_at=now + timedelta(30), **limits)
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(20))
    new, token = keys.rotate(operator, old.id, overlap=timedelta(hours=1))
    assert {name: getattr(access.caller_for_key(token).key, name) for name in limits} == limits
    assert abs(new.expires_at - now - timedelta(50)) < timedelta(minutes=1)
    assert access.caller_for_key(old_token).key.status == "rotated"
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(20, hours=1))
    with pytest.raises(access.KeyRefused, match="rotated"):
        access.caller_for_key(old_token)
    assert access.caller_for_key(token).key == new


def test_an_overlap_never_lengthens_a_key(operator):
    end = timezone.now() + timedelta(minutes=5)
    old, _ = keys.create(operator, name="Agent", expires_at=end)
    keys.rotate(operator, old.id)
    assert keys.get(operator, old.id).expires_at == end


def test_last_use_never_goes_back(api):
    now = timezone.now()
    keys.mark_used({api.key.id: now})
    keys.mark_used({api.key.id: now - timedelta(seconds=5)})
    assert ApiKey.objects.get().last_used_at == now


def test_an_end_users_id_stays_out_of_the_trail(operator, trail):
    key, _ = keys.create(operator, name="For zelda", user_id="zelda", scopes=["zelda-notes"])
    keys.update(operator, key.id, name="zelda's phone")
    keys.revoke(operator, keys.rotate(operator, key.id)[0].id)
    assert trail()[-4:] == ["key.created", "key.changed", "key.rotated", "key.revoked"]
    assert "zelda" not in str(list(AuditEntry.objects.values()))
