from io import BytesIO

import pytest

from quoth.charsets import BROKEN, for_git, open_text
from quoth.types.errors import InvalidInput

PLAIN = b"Plain words, and many of them.\n" * 20_000


def read(content):
    with open_text(BytesIO(content)) as text:
        return text.read()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "said",
    ["", "é", "£5\n", "Où est Zoë, €5?", '{"text": "Où est Zoë?", "n": 1.5}', "Grüße ———————"],
)
def test_a_short_file_is_read_right(said, encoding):
    assert read(said.encode(encoding)) == said


@pytest.mark.parametrize("said", ["語", "\x1b[31mé\x1b[0m", '<meta charset="windows-1252">é'])
def test_valid_utf8_is_never_taken_for_another_encoding(said):
    assert read(said.encode()) == said


def test_a_stray_byte_costs_only_itself():
    assert read("três ".encode() + b"caf\xe9") == f"três caf{BROKEN}"


def test_the_first_accent_may_be_on_the_last_line():
    assert read(PLAIN + "Grüße".encode("cp1252")).endswith("Grüße")
    with pytest.raises(InvalidInput, match="looks like CP1251"):
        read(PLAIN + "Где живёт Анна".encode("cp1251"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_git_gets_utf8_or_the_bytes_as_they_are(encoding):
    assert for_git("+name = 'café'\n".encode(encoding)) == "+name = 'café'\n".encode()
    assert for_git(b"+name = 'caf\xe9'\n") == b"+name = 'caf\xe9'\n"


@pytest.mark.parametrize(
    ("said", "encoding"),
    [
        ("Cześć, jak się masz?", "cp1250"),
        ("Dobrý den, děkuji za zprávu", "cp1250"),
        ("Yar\u0131n İstanbul'a gideceğim, teşekkürler", "cp1254"),
        ("Es dzīvoju Rīgā un strādāju", "cp1257"),
    ],
)
@pytest.mark.parametrize("before", [b"", PLAIN], ids=["alone", "after much English"])
def test_another_latin_encoding_is_refused_by_its_name(said, encoding, before):
    with pytest.raises(InvalidInput, match=f"looks like {encoding.upper()}"):
        read(before + said.encode(encoding))
