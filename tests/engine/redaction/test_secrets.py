"""Secrets that have no prefix or English name, and ordinary text that resembles them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.engine.redaction.foreign_passwords import _SPACED, PASSWORD_WORD, password_words
from quoth.engine.redaction.redactor import redact, redact_json
from tests.engine.redaction.test_redaction import LINES, OPAQUE, armour, assert_removed, noise, pem

PASSWORD = "Xk29!" + "mmQp7"
VISA = "4111" + "1111" * 3
SSN = "219-09-" + "9999"


@pytest.mark.parametrize(
    ("template", "card"),
    [
        ("§", VISA),
        ("Use § for it.", VISA),
        ("It's §, thanks", "5555-5555-5555-4444"),
        ("(§)", "3782 822463 10005"),
        ("Pay for the order with §", "4242 4242 4242 4242"),
        ("My card number is §.", "4111.1111.1111.1111"),
        ('{"cardNumber": "§"}', VISA),
        ("card_number=§&a=1", VISA),
        ("Ana,§,12/27", VISA),
        ("Meine Kreditkartennummer: §", "4111\xa01111\xa01111\xa01111"),
        ("我的卡号是§。", VISA),
        ("The card on my account is §", VISA),
        ("| Name | Card |\n|---|---|\n| Ana Maria Ferreira dos Santos e Silva | § |", VISA),
        ("and the CVV is §.", "737"),
    ],
)
def test_a_card_goes_by_default(template, card):
    assert_removed(template, card, "card")


@pytest.mark.parametrize(
    ("template", "number"),
    [
        ("§", SSN),
        ("Mine is §.", SSN),
        ("My social security number is §", SSN.replace("-", " ")),
        ("SSN: §", SSN.replace("-", "")),
        ('{"user_ssn": "§"}', SSN.replace("-", "")),
        ("name,ssn\nAna,§\n", SSN.replace("-", "")),
    ],
)
def test_a_social_security_number_goes_by_default(template, number):
    assert_removed(template, number, "ssn")


@pytest.mark.parametrize(
    "template",
    [
        "Mein Passwort ist §",
        "Das WLAN-Kennwort für das Büro lautet §.",
        "Ich habe mein Passwort auf § geändert.",
        "Mon mot de passe est « § », merci",
        "Mot de passe : §",
        "Mi contraseña es §, no la compartas",
        "A minha senha é §",
        "La mia password è §",
        "Mijn wachtwoord is §",
        "Moje hasło to §",
        "Şifrem §",
        "Мой пароль — §",
        "Пароль от почты: §",
        "我的密码是§。",
        "パスワードは§です",
        "제 비밀번호는 §입니다",
        "كلمة المرور هي §",
        "मेरा पासवर्ड § है",
        '{"Passwort": "§"}',
        "| User | Password |\n|---|---|\n| ada | § |\n| bo | n/a |",
        "Logins:\n\nHost | **Admin password** | Note\n:--|--|--\ndb | `§` | Rotate v2 soon\n",
        "| Setting | Value |\n|---|---|\n| User | ada99x |\n| Password | § |",
        "| Benutzer | Passwort |\r\n|---|---|\r\n| ada | § |\r\n",
        "| password | § |",
        "| Password | § |\n|-|-|\n| User | ada |",
        "user,password\nada,§\n",
        "+------+----------+\n| user | password |\n+------+----------+\n| ada | § |\n+------+---+",
        " user | password\n------+----------\n ada | §\n(1 row)",
        "┌────┬────┐\n│ user │ password │\n├────┼────┤\n│ ada │ § │\n└────┴────┘",
        "<tr><td>Password</td><td>§</td></tr>",
        "<thead><tr><th>User</th>\n<th>Password</th></tr></thead>\n<tr><td>a</td><td><b>§</b></td></tr>",
        "§ is my password",
        'Use "§" as the admin password for now.',
        "Mon mot de passe, c'est §",
        "user\tpassword\nada\t§",
    ],
)
@pytest.mark.parametrize("password", [PASSWORD, "hunter" + "22"])
def test_a_password_goes_in_any_language_and_from_a_table(template, password):
    assert_removed(template, password, "password")


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("Mein Passwort ist §.", "Größe" + "2024", "password"),
        ("The wifi password is §.", "correct-horse-battery-staple", "password"),
        ("https://send.example.com/download/§", f"{noise(16)}/#{noise(22)}", "secret"),
        ("Meine PIN ist §.", "4821", "password"),
        ("我的密码是§", "482913", "password"),
        ("| User | Password |\n|-|-|\n| ada | § |", "swordfish", "password"),
        ("| Service | API key |\n|-|-|\n| maps | § |", OPAQUE, "api_key"),
        ("See https://eu.onetimesecret.com/secret/§.", noise(31).lower(), "secret"),
        ("https://pwpush.com/p/§", noise(14).lower(), "secret"),
        ("privnote.com/§", f"{noise(8)}#{noise(9)}", "secret"),
        ("https://send.bitwarden.com/#§", f"{noise(22)}/{noise(23)}", "secret"),
        ("[it](https://share.1password.com/s#§)", noise(43), "secret"),
        ("https://pass.example.com/#/s/§", f"{noise(36)}/{noise(22)}", "secret"),
        ("https://bin.example.com/?0123456789abcdef#§", noise(44), "secret"),
        ("https://example.com/accounts/reset/MQ/§/", f"cbx1q2-{OPAQUE}", "secret"),
        ("https://example.com/auth/magic-link?next=a&code=§", OPAQUE, "secret"),
    ],
    ids=lambda value: value[:24],
)
def test_other_secrets_are_known_by_their_setting(template, secret, kind):
    assert_removed(template, secret, kind)


@pytest.mark.parametrize(
    "text",
    [
        "price_per_token: 2.5e-06",
        '{"input_cost_per_token": "3e-07", "costPerToken": 1.5E-5, "token": -1.25e+10}',
        "token: 12.5ms, token=1_000_000, Price per token: $0.002/1k, first pass: 98.75%",
        "access_token: 15min\nreset_password: 90d\nALLOW_EMPTY_PASSWORD=1\npassword: disabled",
        "eos_token: tok_128009, color_token: blue500, token: gpt-4o-mini",
        f"Order {VISA} and transaction id {VISA} and trace_id={VISA}",
        f'{{"id": {VISA}, "ts": "{VISA}", "card_id": "{VISA}"}}',
        f"seed = {VISA}; hash({VISA}); [{VISA}, {VISA}]",
        "Sent at 1718000000000000 as 4111111111111111110, ISBN 978-3-16-148410-0",
        "Ports 4000 4001 4002 4009 and years 2021 2022 2023 2024",
        f"Part number {SSN}, ticket #{SSN}, v1-{SSN}, 219099999, 000-00-0000, 2024-03-1500",
        "Ich habe mein Passwort vergessen. Das Passwort ist 12-stellig. Mein Passwort ist zu kurz.",
        "Das Passwort ist 2024 abgelaufen. Das Passwort wird mit SHA-256 gehasht.",
        'La parola è "domenica". Zadajte heslo pre účet - „staff“.',
        "Das Passwort für Windows11 fehlt. Olvidé mi contraseña de Office365.",
        "https://example.com/setup/install_ubuntu2204.sh https://example.com/join/12345678901234567",
        f"tokens: {VISA}",
        "Le mot de passe est envoyé à ada99@example.com. La contraseña es incorrecta.",
        "密码必须至少包含8个字符。パスワードは8文字以上です。Пароль хранится в 1Password.",
        "| Field | Type |\n|---|---|\n| password | VARCHAR(255) |\n| token | string |",
        "| Password | Required |\n| Password | optional |\n| Password reset | v2.1 |",
        "| User | Password |\n|-|-|\n| ada | ******** |\n| bo | (in a safe) |\n| cy | $DB_PASS |",
        "| Token | Price |\n|-|-|\n| ETH | 3200 |\n| --color-blue-500 | 2.5e-06 |",
        "KeePass2 is my password manager. Use argon2id as the password hash.",
        "Use $DB_PASS2 as the password. Forgotten is the password. The password is out-of-date.",
        '<tr><td>Password</td><td><input type="password" name="pw1"></td></tr>',
        "connect(\n    user, password, port,\n    user2, other22, port2,\n)",
        "https://onetimesecret.com/about and https://pwpush.com/p/new and privnote.com/info/faq",
        "https://example.com/docs/reset/how-to-reset-your-password-in-2024",
        f"https://example.com/commit/{noise(40, '0123456789abcdef')}",
    ],
    ids=lambda text: text[:24],
)
def test_ordinary_values_are_left_alone(text):
    assert redact(text) == (text, set())


def test_a_column_that_holds_one_password_loses_them_all():
    table = "| User | Password |\n|-|-|\n| ada | {} |\n| bo | {} |\n| cy | none |"
    cleaned, _ = redact(table.format(PASSWORD, "Open sesame"))
    assert cleaned == table.format(*["[redacted:password]"] * 2)


def test_a_number_in_metadata_is_judged_by_its_key():
    ordinary = {"order_id": VISA, "n": int(VISA), "price_per_token": "2.5e-06"}
    assert redact_json(ordinary) == (ordinary, set())
    secret = {"card": int(VISA), "ssn": SSN, "cvv": 737, "contraseña": "girasol"}
    assert [*redact_json(secret)[0].values()] == [
        f"[redacted:{kind}]" for kind in ("card", "ssn", "card", "password")
    ]


@pytest.mark.parametrize(
    "mention",
    [
        "macOS prints <private> in place of names.",
        "<private> is what the log shows.",
        "Why does Console give me <private> for every host?",
        "Wrap secrets in a <private> tag.",
        "The name was <private>.",
        'It says "<private>" there.',
        "Use `<private>…</private>` or `user=<private>`.",
        "Start with <private> and end with </private>.",
        "Put it between <private> and </private>.",
        "10:02:11 mDNSResponder: query <private> failed, user=<private> pid=7",
        "user: <private>\nhost: <private>\n",
        "The unified log shows\n<private> rather than the name.",
        "macOS zeigt <private> statt der Namen.",
        "| <private> | hidden |",
        "Is <private> a real tag?",
        "Connection to <private> failed: error 61",
        "The log has this. User <private> logged in twice.",
        "macOS 会显示<private>而不是名字。",
        "ログに<private>と表示されます。",
        "What does <private> mean?",
        "Each name turns into <private>",
        "Error in /Users/<private>/a.py, at <private>:42",
        "An example is `pay: <private>90k`.",
    ],
)
def test_a_private_tag_that_is_only_mentioned_is_text(mention):
    text = f"{mention}\nThe fix is a logging profile."
    assert redact(text) == (text, set())
    assert_removed(f"{text} § Done.", "<private>I earn 90k</private>", "private")


@pytest.mark.parametrize(
    "lead",
    ["", "Hello. ", "Note: ", "Notes\n\n", "My diagnosis is ", "I was treated for ", "ok "],
)
@pytest.mark.parametrize(
    "block", ["<private>lupus", "<private> my lupus", "<private> lupus", "<private>\nLupus"]
)
def test_a_private_block_that_is_never_closed_goes(lead, block):
    assert_removed(f"{lead}§", f"{block}, since May.\nAnd more.", "private")


def test_a_mention_inside_a_block_does_not_end_it_early_or_keep_it_open():
    assert_removed("§ Bye.", "<private>The log shows <private> for my name</private>", "private")


def test_the_text_between_two_mentions_of_a_keys_armour_stays():
    prose = f"See commit {noise(40, '0123456789abcdef')} in src/internationalization/keys."
    text = f"It starts with {armour('BEGIN')}\nInternationalization aside. {prose} {armour('END')}"
    assert redact(text) == (text, set())
    cut_off = pem().rpartition("\n")[0]
    after = f"\nThat was all of it, and it should end in the usual line, {armour('END')}."
    assert_removed(f"§{after}", cut_off, "private_key")
    logged = "\n".join(f"INFO key line: {line}" for line in pem().split("\n"))
    assert not any(line in redact(logged)[0] for line in LINES[:2])


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.from_regex(_SPACED.replace(r"\w", "a"), fullmatch=True))
def test_no_word_for_a_password_lacks_its_hint(word):
    assert any(password_words(word)) == bool(PASSWORD_WORD.search(word))
