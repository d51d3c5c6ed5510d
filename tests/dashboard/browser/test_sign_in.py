"""Every way in, in a real browser, on a server that has mail and single sign-on."""

import threading
import time
from contextlib import contextmanager

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core import signing
from playwright.sync_api import expect

from tests.accounts import provider
from tests.dashboard.browsing import OWNER, assert_usable, is_signed_in
from tests.support.cast import PASSWORD
from tests.support.mail import mail_server
from tests.support.server import Server

SECOND, THIRD = "a second long phrase", "a third long phrase"


@pytest.fixture
def door(tab, tmp_path):
    """The tab, on a server that nobody has set up yet."""
    with provider.Provider() as sso, mail_server() as mailbox:
        threading.Thread(target=sso.serve_forever, args=[0.01], daemon=True).start()
        environment = mailbox.environment | {
            "QUOTH_OIDC_ISSUER": sso.issuer,
            "QUOTH_OIDC_NAME": "Okta",
            "QUOTH_OIDC_CLIENT_ID": provider.CLIENT_ID,
            "QUOTH_OIDC_CLIENT_SECRET": provider.CLIENT_SECRET,
            "no_proxy": "*",
        }
        with Server(tmp_path, **environment) as server:
            tab.page.context.clear_cookies()
            tab.site, tab.slug, tab.sso, tab.mailbox = server, "my-assistant", sso, mailbox
            yield tab
            tab.page.goto("about:blank")
        sso.shutdown()


@pytest.mark.submits(
    "setup",
    "account_login",
    "account_logout",
    "account_change_password",
    "account_reset_password",
    "account_reset_password_from_key",
    "account_reauthenticate",
    "mfa_activate_totp",
    "mfa_authenticate",
    "mfa_generate_recovery_codes",
    "mfa_deactivate_totp",
    "mfa_reauthenticate",
    "account_set_password",
    "socialaccount_connections",
    "account_logout from mfa_authenticate",
    "openid_connect_login",
    "openid_connect_login: Continue",
    "openid_connect_login from socialaccount_connections",
)
def test_every_way_in(tab, door):
    set_up(door)
    press_a_button_after_the_session_has_ended(door)
    change_and_reset_the_password(door)
    use_a_second_factor(door)
    come_through_the_provider(door)


def trail(tab, action):
    sql = "SELECT count(*) FROM accounts_auditentry WHERE action = ?"
    return lambda: tab.rows(sql, action)[0][0]


def sign_in(tab, password):
    tab.fill("Email", OWNER)
    tab.fill("Password", password)
    tab.press("Sign in")


def sign_out(tab):
    tab.open("/account/")
    tab.page.get_by_role("button", name=OWNER).click()
    with tab.stores(is_signed_in(tab), False):
        tab.press("Sign out")


@contextmanager
def sent_by_an_app(tab):
    """However they sign in, they come back to the app's request."""
    described = {"client_name": "Chat", "redirect_uris": ["http://127.0.0.1/back"]}
    app = tab.page.request.post(f"{tab.site.url}/oauth/register", data=described).json()
    query = f"response_type=code&code_challenge_method=S256&code_challenge={'c' * 43}"
    tab.open(f"/oauth/authorize?{query}&client_id={app['client_id']}")
    yield
    expect(tab.page.get_by_role("heading", name="Connect Chat?")).to_be_visible()


def forget_when_they_signed_in(tab):
    """As some minutes would, after which a change of sign-in asks who is there."""
    ((key, data),) = tab.rows("SELECT session_key, session_data FROM django_session")
    secret = (tab.site.data / "secret_key").read_text().strip()
    how = {"key": secret, "salt": "django.contrib.sessions.SessionStore"}
    session = signing.loads(data, **how) | {"account_authentication_methods": []}
    sql = "UPDATE django_session SET session_data = ? WHERE session_key = ?"
    tab.rows(sql, signing.dumps(session, **how), key)


def set_up(tab):
    tab.page.goto(tab.site.setup_link)
    tab.fill("Email", OWNER)
    tab.fill("Password", PASSWORD)
    sql = "SELECT email, slug FROM accounts_user, accounts_project"
    with tab.stores(lambda: tab.rows(sql), [(OWNER, tab.slug)]):
        tab.press("Create account")


def press_a_button_after_the_session_has_ended(tab):
    tab.open("start/?from=here")
    page = tab.page.url
    tab.page.route("**/arrival/", lambda poll: poll.fulfill(status=204))  # It would notice first.
    tab.page.wait_for_load_state("networkidle")
    tab.rows("DELETE FROM django_session")
    tab.press("Open the sample project")
    expect(tab.page.get_by_text("Your session had ended")).to_be_visible()
    with tab.stores(is_signed_in(tab), True):
        sign_in(tab, PASSWORD)
    assert tab.page.url == page


def change_and_reset_the_password(tab):
    tab.open("/account/")
    tab.click("Change password")
    expect(tab.page.get_by_role("navigation", name="Main")).to_be_visible()
    assert_usable(tab.page)
    tab.fill("Current Password", PASSWORD)
    tab.fill("New Password", SECOND)
    tab.fill("New Password (again)", SECOND)
    with tab.stores(trail(tab, "password.changed"), 1):
        tab.press("Change password")
    sign_out(tab)

    tab.open("/accounts/password/reset/")
    tab.fill("Email", OWNER)
    with tab.stores(lambda: [letter["To"] for letter in tab.mailbox.letters], [OWNER]):
        tab.press("Email me a link")
    tab.page.goto(tab.mailbox.link())
    tab.fill("New Password", THIRD)
    tab.fill("New Password (again)", THIRD)
    with tab.stores(trail(tab, "password.reset"), 1):
        tab.press("Change password")
    tab.click("Sign in")
    with tab.stores(is_signed_in(tab), True):
        sign_in(tab, THIRD)


def use_a_second_factor(tab):
    def factors():
        return dict(tab.rows("SELECT type, data ->> 'seed' FROM mfa_authenticator"))

    def reaches(path):
        return lambda: tab.page.request.get(tab.site.url + path, max_redirects=0).ok

    forget_when_they_signed_in(tab)
    tab.open(activation := "/accounts/2fa/totp/activate/")
    tab.fill("Password", THIRD)
    with tab.stores(reaches(activation), True):
        tab.press("Confirm")
    tab.open(activation)
    secret = tab.page.locator("#secret").inner_text()
    tab.fill("Authenticator code", format_hotp_value(hotp_value(secret, int(time.time()) // 30)))
    with tab.stores(lambda: "totp" in factors(), True):
        tab.press("Turn on")

    tab.click("Make new codes")
    before = factors()["recovery_codes"]
    with tab.stores(lambda: factors()["recovery_codes"] == before, False):
        tab.press("Make new codes")
    codes = tab.page.locator("#codes").inner_text().split()
    sign_out(tab)
    sign_in(tab, THIRD)
    with tab.stores(reaches("/accounts/2fa/authenticate/"), False):
        tab.press("Back to sign-in")
    with sent_by_an_app(tab):
        sign_in(tab, THIRD)
        tab.fill("Code", codes[0])
        with tab.stores(is_signed_in(tab), True):
            tab.press("Sign in")

    forget_when_they_signed_in(tab)
    tab.open("/accounts/2fa/reauthenticate/?next=/accounts/2fa/totp/deactivate/")
    tab.fill("Code", codes[1])
    with tab.stores(reaches("/accounts/2fa/recovery-codes/"), True):
        tab.press("Confirm")
    with tab.stores(factors, {}):
        tab.press("Turn off")


def come_through_the_provider(tab):
    sign_out(tab)
    tab.rows("UPDATE accounts_user SET password = '!'")  # As for someone who joined that way.
    tab.sso.person = {"sub": "someone", "email": OWNER, "email_verified": True}
    with sent_by_an_app(tab), tab.stores(is_signed_in(tab), True):
        tab.press("Continue with Okta")

    tab.open("/account/")
    tab.click("Set a password")
    tab.fill("Password", PASSWORD)
    tab.fill("Password (again)", PASSWORD)
    with tab.stores(trail(tab, "password.changed"), 2):
        tab.press("Set password")
    tab.open("/account/")
    tab.click("Linked accounts")
    with tab.stores(lambda: tab.rows("SELECT uid FROM socialaccount_socialaccount"), []):
        tab.press("Unlink")
    with tab.stores(
        lambda: tab.rows("SELECT uid FROM socialaccount_socialaccount"), [("someone",)]
    ):
        tab.press("Link an account from Okta")

    sign_out(tab)
    tab.open("/accounts/oidc/sso/login/")
    with tab.stores(is_signed_in(tab), True):
        tab.press("Continue")
