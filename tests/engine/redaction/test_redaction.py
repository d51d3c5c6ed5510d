"""Every fake secret is built from pieces, so that no scanner takes it for a real one."""

import copy
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.engine.redaction.redactor import redact, redact_json


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX = "0123456789abcdef"
WORD = "hunter" + "2x9"
OPAQUE = noise(32)
OPENAI = "sk-" + "proj-" + noise(40) + "_-" + noise(60)
JWT = ".".join(["ey" + "J" + noise(20), "ey" + "J" + noise(50), noise(43)])
LINES = [noise(64), noise(65)[1:], noise(10) + "=="]


def armour(edge, label="RSA PRIVATE" + " KEY"):
    return f"-----{edge} {label}-----"


def pem(label="RSA PRIVATE" + " KEY", newline="\n", headers=()):
    return newline.join([armour("BEGIN", label), *headers, *LINES, armour("END", label)])


def assert_removed(template, secret, kind, **options):
    expected = template.replace("§", f"[redacted:{kind}]")
    assert redact(template.replace("§", secret), **options) == (expected, {kind})
    assert redact(expected, **options) == (expected, set())


@pytest.mark.parametrize(
    ("secret", "kind"),
    [
        (OPENAI, "api_key"),
        ("sk-" + noise(48), "api_key"),
        ("sk-" + "ant-api03-" + noise(95), "api_key"),
        ("sk_" + "live_" + noise(24), "api_key"),
        ("AK" + "IA" + noise(16, string.ascii_uppercase + "234567"), "api_key"),
        ("AI" + "za" + noise(35), "api_key"),
        ("S" + "K" + noise(32, HEX), "api_key"),
        ("S" + "G." + noise(22) + "." + noise(43), "api_key"),
        ("m0-" + noise(40), "api_key"),
        ("qth_" + noise(40), "api_key"),
        ("gsk_" + noise(52), "api_key"),
        ("gh" + "p_" + noise(36), "token"),
        ("github_" + "pat_" + noise(22) + "_" + noise(59), "token"),
        ("gl" + "pat-" + noise(20), "token"),
        ("gl" + "pat-" + noise(30) + ".01." + noise(9, HEX), "token"),
        ("xo" + "xb-" + noise(12, string.digits) + "-" + noise(24), "token"),
        ("hf_" + noise(34, string.ascii_letters), "token"),
        ("npm_" + noise(36), "token"),
        ("pypi-" + "AgEIcHlwaS5vcmc" + noise(70), "token"),
        (noise(9, "123456789") + ":" + "AA" + noise(33), "token"),
        (JWT, "jwt"),
    ],
    ids=lambda value: value[:4],
)
def test_a_provider_key_goes_wherever_it_stands(secret, kind):
    for template in ["§", "Use §.", 'x="§"', r"one\n§\ntwo", "密钥是§。", "API_KEY=§", "a%20§&b"]:
        assert_removed(template, secret, kind)


@pytest.mark.parametrize(
    "template",
    [
        "DB_PASSWORD=§\nDEBUG=1",
        "DB_PASSWORD=§\0DEBUG=1",
        "export PGPASSWORD='§'",
        "db:\n  password: §\n  port: 5432",
        '{"user": "ada", "password": "§"}',
        r'"{\"password\": \"§\"}"',
        'connect(user="ada", password="§")',
        'password: str = "§"',
        'config["dbPassword"] = "§"',
        "'password' => '§',",
        "<password>§</password>",
        "**Password:** §",
        "- name: DB_PASSWORD\n  value: §",
        "tool --password § --verbose",
        "tool --db-password=§",
        "mysql -u root -p§ shop",
        "curl -u ada:§ https://example.com",
        "https://example.com/login?user=ada&password=§&next=/",
        "Server=db;User Id=sa;Password=§;Encrypt=true",
        "postgres://ada:§@db.example.com:5432/shop",
        "redis://:§@cache:6379/0",
        "ada:§@tcp(db:3306)/shop",
        "CREATE USER ada IDENTIFIED BY '§';",
        "ALTER ROLE ada WITH PASSWORD '§';",
        "My password is §.",
        "Log in as ada with password §",
        '{"password":\n  "§"}',
        "password: |\n  §\n",
        "Password:\n§\n",
        'password = """§"""',
        "define('DB_PASSWORD', '§');",
        "the password for the office wifi is §, by the way",
        "I changed my password to § today",
        "My password is “§”",
        'İİİ {"password": "§',
    ],
)
@pytest.mark.parametrize("secret", [WORD, "P@ss" + "w0rd!x", "Tr0ub" + "4dor&3"])
def test_only_the_password_goes(template, secret):
    assert_removed(template, secret, "password")


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("POSTGRES_PASSWORD=§", "swordfish", "password"),
        ("password: §\n", "swordfish", "password"),
        ('passphrase = "§"', "correct horse battery staple", "password"),
        ('password = "§"', r"a\"b" + WORD, "password"),
        ("The passcode is §.", "482913", "password"),
        ("mongodb+srv://ada:§@cluster.example.com", "a/b#" + WORD, "password"),
        ("AWS_SECRET_ACCESS_KEY=§", noise(20) + "/+" + noise(18), "api_key"),
        ("SECRET_KEY=§", "a(b3$k" + "d)0*x_=aa#", "secret"),
        ("password=§", "password" + "1", "password"),
        ("my PIN is §", "4821", "password"),
        ("the wifi password is §", "CorrectHorseBattery", "password"),
        ("Use this key: §", OPAQUE, "api_key"),
        ("here's my token §", OPAQUE, "token"),
        (r"MAPS\_API\_KEY = '§'", OPAQUE, "api_key"),
        ("Cookie: theme=dark; sessionid=§; a=1", OPAQUE, "token"),
        ("?X-Amz-Signature=§&a=1", noise(64, HEX), "token"),
        ("x-api-key: §", OPAQUE, "api_key"),
        ("My API key is §", OPAQUE, "api_key"),
        ("MAPS_KEY=§", OPAQUE, "api_key"),
        ("https://example.com/v1?key=§&q=tea", OPAQUE, "api_key"),
        ("AccountName=a;AccountKey=§;", noise(86) + "==", "api_key"),
        ("client_secret: §", OPAQUE, "secret"),
        ("SECRET_KEY = '§'", "django-insecure-(" + noise(30) + "$%", "secret"),
        ("?access_token=§&state=1", noise(900), "token"),
        ("Authorization: Bearer §", OPAQUE, "token"),
        ("Authorization: Bearer §", JWT, "jwt"),
        ('{"Authorization": "Basic §"}', noise(14) + "==", "token"),
        ("send bearer §.", OPAQUE, "token"),
        ("https://§@example.com/repo.git", OPAQUE, "token"),
        ("https://hooks.slack.com/" + "services/T01/B02/§", noise(24), "token"),
    ],
    ids=lambda value: value[:16],
)
def test_a_secret_is_known_by_its_setting(template, secret, kind):
    assert_removed(template, secret, kind)


@pytest.mark.parametrize(
    "key",
    [
        pem(),
        pem("OPENSSH PRIVATE" + " KEY", "\r\n"),
        pem("PRIVATE" + " KEY", r"\n"),
        pem(newline=" "),
        pem(newline='\\n" +\n  "'),
        pem("PGP PRIVATE" + " KEY BLOCK", headers=["Version: 2", ""]),
        pem().rpartition("\n")[0],
        pem(headers=["Proc-Type: 4,ENCRYPTED", ""])[:150],
        pem().partition("\n")[2],
    ],
    ids=range(9),
)
def test_a_private_key_goes_whole_or_cut_off(key):
    assert_removed("Here:\n§\nDoes it look right?", key, "private_key")


@pytest.mark.parametrize(
    ("template", "block"),
    [
        ("a § b", "<private>one\ntwo</private>"),
        ("a § b", "<PRIVATE>one <private>two</private> three</Private >"),
        ("a §", "<private>never closed"),
        ("a §", "<private>one <private>two</private> three"),
        ("</private> a§b§", '<private reason="health">x</private>'),
    ],
)
def test_a_private_block_goes(template, block):
    assert_removed(template, block, "private")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("email", "ada.lovelace+news@mail.example.co.uk"),
        ("email", "o'brien@example.com"),
        ("email", "zoë@münchen.de"),
        ("phone", "+44 20 7946 0958"),
        ("phone", "+14155550123"),
        ("phone", "+1 (415) 555-0123"),
        ("phone", "(415) 555-0123"),
        ("phone", "415.555.0123"),
        ("phone", "020 7946 0958"),
        ("phone", "06 39 98 12 34"),
        ("ip", "93.184.216.34"),
        ("ip", "2606:2800:220:1::1946"),
    ],
)
def test_personal_data_goes_only_when_asked(kind, value):
    for template in ["§", "It is §.", "(§)", '{"to": "§"}']:
        assert_removed(template, value, kind, personal=True)
    assert redact(value) == (value, set())


@pytest.mark.parametrize(
    ("template", "value", "kind"),
    [
        ("My phone number is §", "4155550123", "phone"),
        ("by phone (§)", "312-555-0100", "phone"),
        ("Use DNS server §", "8.8.8.8", "ip"),
        ("http://§:8080/", "93.184.216.34", "ip"),
        ("Paid in 2024 § 12/27", "4111 1111 1111 1111", "card"),
    ],
)
def test_personal_data_is_known_by_its_setting(template, value, kind):
    assert_removed(template, value, kind, personal=True)


ORDINARY = [
    "",
    "Order 4155550123 shipped on 2024-03-15 at 10:30:45, for $1,234,567.89.",
    "Order number 415-555-0123, tracking 4111111111111111, item 112-4567890-1234567",
    "Not cards: 4111 1111 1111 1112 and 1234567812345670 and 0.4111111111111111",
    f"commit {noise(40, HEX)} and 123e4567-e89b-12d3-a456-426614174000",
    "We run 1.2.3.4, version 24.0.100.7, Chrome/120.0.0.0 and opencv==4.5.5.64",
    "git@github.com:acme/shop.git and ssh://git@example.com:22/shop and logo@2x.png",
    "10.0.0.1 192.168.1.20 127.0.0.1 ::1 fe80::1 255.255.255.0 00:1A:2B:3C:4D:5E",
    "Bearer tokens expire. Send Authorization: Bearer <token> or Authorization: Bearer $TOKEN",
    "The password is incorrect. My password is too short. The password is base64-encoded.",
    "Password: must be at least 8 characters. I moved my password to 1Password.",
    "The secret is patience. The key is 30-minute walks. Boarding pass: AB1234X",
    'password = os.environ["X"]',
    "password = getpass()\npassword = self.password\npassword = new_password",
    'input("Password: ") + "!"',
    "def login(token: str, password: str | None = None): connect(password=password, x=1)",
    "api_key=<your key> API_KEY=your-api-key-here api_key='YOUR_API_KEY' api_key=sk-...",
    "password: ${DB_PASSWORD}\npassword: '{{ vault }}'\nPASSWORD=$PASS\npassword: ********",
    "max_tokens=100 token_count=12345678 eos_token='</s>' token='hello'",
    f"next_page_token={OPAQUE} cache_key={OPAQUE} PUBLIC_KEY={OPAQUE}",
    "Pass `stream=True` to it. First pass: draft2024. if password == other2: pass",
    "token: ERC-20, token = 'bert-base-uncased-v2', secret: shop-tls-v2, HEADER_TOKEN = 'X-Token'",
    r"APP_CREDENTIALS = 'shop-379922-9d9af53bf1a0.json' or CREDENTIALS = 'C:\Users\ada\shop-3799'",
    "auth = Saml2_Auth(request), api(token=token).get(a=1), check(password=password1)",
    "Prism 9.0.0.121. The key is 123e4567-e89b-12d3-a456-426614174000",
    '@sensitive_variables("password1", "password2")',
    "DB_PASSWORD=\nPORT=5432\npassword:\n  min_length: 12\nEnter the password:\n1. Open it",
    "PWD=/home/ada PASSWORD_FILE=/run/secrets/db",
    "postgres://user:password@localhost/db and http://localhost:8000/@ada",
    "sk-learn-is-a-library-for-learning and task-" + noise(30) + " and ghp_" + "x" * 36,
    f"It starts with {armour('BEGIN')} and ends with {armour('END')}.",
    pem("PUBLIC KEY"),
    "Wrap it in `<private>` tags. let key: PKey<Private> = load();",
    "+1.2345678901 and +10 000 000 000 and 1990-2000 and 100 200 3000 400",
]


@pytest.mark.parametrize("text", ORDINARY, ids=lambda text: text[:24])
def test_ordinary_text_is_left_alone(text):
    assert redact(text, personal=True) == (text, set())


def test_secrets_can_be_kept():
    text = f"{OPENAI} <private>x</private> "
    assert redact(text + "ada@example.com", secrets=False, personal=True) == (
        text + "[redacted:email]",
        {"email"},
    )
    assert redact_json({"password": WORD}, secrets=False) == ({"password": WORD}, set())


PIECES = [
    *(OPENAI, JWT, WORD, OPAQUE, LINES[0], armour("BEGIN"), armour("END"), "[redacted:token]"),
    *"password token Bearer <private> </private> :// a@example.com +14155550123".split(),
    *("93.184.216.34", "4111 1111 1111 1111", "415-555-0123", " is ", "phone", "\ud800"),
    *" \n=:\"'`@.-,&\\/<(a1",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_redacting_twice_changes_nothing(text):
    once, kinds = redact(text, personal=True)
    assert redact(once, personal=True) == (once, set())
    assert bool(kinds) == (once != text)


def test_one_removal_does_not_set_off_a_chain():
    once, _ = redact("+14155550123" * 20, personal=True)
    assert redact(once, personal=True) == (once, set())


def test_metadata_is_redacted_at_every_depth_and_not_in_place():
    metadata = {
        "notes": [{"text": f"use {OPENAI}"}, 3, None, True],
        "db": {"Password": "open sesame", "passcode": 482913, "port": 5432},
        "api_key": ["abc", ""],
        "headers": {"Authorization": "Bearer abc"},
    }
    before = copy.deepcopy(metadata)
    cleaned, kinds = redact_json(metadata)
    assert cleaned == {
        "notes": [{"text": "use [redacted:api_key]"}, 3, None, True],
        "db": {"Password": "[redacted:password]", "passcode": "[redacted:password]", "port": 5432},
        "api_key": ["[redacted:api_key]", ""],
        "headers": {"Authorization": "[redacted:token]"},
    }
    assert kinds == {"api_key", "password", "token"}
    assert metadata == before
    assert redact_json(cleaned) == (cleaned, set())


def test_a_secret_field_goes_whole_though_only_a_part_is_recognised():
    cleaned, _ = redact_json({"secret": f"swordfish {OPENAI}"})
    assert cleaned == {"secret": "[redacted:secret]"}


def test_ordinary_metadata_is_left_alone():
    metadata = {"key": "tea", "token": "ETH", "max_tokens": 9, "password": None, "api_key": "<key>"}
    assert redact_json(metadata, personal=True) == (metadata, set())


def test_keys_that_become_alike_keep_their_values():
    cleaned, _ = redact_json({"a@example.com": 1, "b@example.com": 2}, personal=True)
    assert cleaned == {"[redacted:email]": 1, "[redacted:email] (2)": 2}
