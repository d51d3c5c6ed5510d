# ruff: noqa: E501
import pytest

from quoth.code.outline import outline_of


def hash_of(path, source):
    symbols = outline_of(path, source.encode()).symbols
    return next(symbols[name].hash for name in ("A.f", "f") if name in symbols)


SAME = [
    ("a.py", "def f(a):\n  return a", "# Why\n\n\ndef f( a ):  # So\n    # Here\n    return a\n"),
    ("a.py", "def f(a, b): return g(a, b)", "def f(\n a,\n b,\n):\n return g(\n a,\n b,\n )"),
    ("a.py", "def f(): return 'it\\'s', u'x', 0XFF", 'def f(): return ("it\'s", "x", 0xff)'),
    ("a.py", "def f(): return a + \\\n b", "def f():\n return (\n a\n + b\n )"),
    ("a.py", "def f():\n 'Old.'\n a; b", 'def f():\n """New\n words."""\n a\n b'),
    ("a.py", "def f():\n # Hi\n 'Old.'\n a", "def f():\n a"),
    ("a.py", 'def f():\n return """a\nb"""\n', '\ufeffdef f():\r\n return """a\r\nb"""\r\n'),
    ("a.py", "def f():\n for a in b: c", "def f():\n for (\n a\n ) in b: c"),
    ("a.ts", "const f: Record<string, number> = { 'a': 1 }", "const f: Record<string, number> = {a: 1}"),
    ("a.py", "class f(): pass", "class f:\n pass"),
    ("a.py", "@a\n@b\ndef f(): pass", "@a  # One\n# Two\n@b\ndef f(): pass"),
    ("a.py", "def f():\n from a import b, c", "def f():\n from a import (\n b,\n c,\n )"),
    ("a.js", "const f = a => g('x', [1, 2])", 'export const f = (a) => /* c */ g("x", [1, 2,],);'),
    ("a.js", "function f() { a()\n b() }", "/** Doc */\nfunction f() {\n a(); // c\n b();\n}"),
    ("a.ts", "interface f { a: 1, b: 'x' | 'y' }", 'interface f {\n a: 1;\n b:\n | "x"\n | "y";\n}'),
    ("a.ts", "@C() class f {}", "@C()\nexport class f {}"),
    ("a.ts", "const f = a => a", "const f = (a) => a;"),
    ("a.tsx", "const f = () => <p>Hi there <b/></p>", "const f = () => (\n<p>\n Hi\n there <b />\n {/* c */}\n</p>\n)"),
    ("a.tsx", "const f = () => <p>Hi <b/> {a}</p>", "const f = () => <p>\n Hi{' '}\n <b />{\" \"}\n {a}\n</p>"),
    ("a.js", "const f = new A", "const f = new A();"),
    ("a.js", "const f = [.5, 1.50, 2E+3]", "const f = [0.5, 1.5, 2e3]"),
    ("a.py", "f = 1., .5j, 1.E+3", "f = 1.0, 0.5j, 1.0e3"),
    ("a.py", "f = ('a '  # One\n 'b')", 'f = "a b"'),
    ("a.py", "f = ('{a} ' f'{b+1} ' 'c')", 'f = f"{{a}} {b + 1} c"'),
]  # fmt: skip
DIFFERENT = [
    ("a.py", "f = f'{a}'", "f = '{a}'"),
    ("a.py", "f = f'{a} x'", "f = f'{b} x'"),
    ("a.py", "f = f'{a} x'", "f = f'{a!r} x'"),
    ("a.py", "f = ['a', 'b']", "f = ['a' 'b']"),
    ("a.py", "f = 'a' r'\\n'", "f = 'a\\n'"),
    ("a.py", "f = 1.0", "f = 1"),
    ("a.py", "f = 1.5e10", "f = 1.5e1"),
    ("a.py", "f = 10.05", "f = 10.5"),
    ("a.js", "const f = new A()", "const f = new A(1)"),
    ("a.tsx", "const f = <p>{'a'}</p>", "const f = <p></p>"),
    ("a.py", "@login\ndef f(): pass", "@cached\ndef f(): pass"),
    ("a.py", "@a\n@b\ndef f(): pass", "@b\n@a\ndef f(): pass"),
    ("a.py", "def f():\n if a:\n  b\n  c", "def f():\n if a:\n  b\n c"),
    ("a.py", "def f(): return (a + b) * c", "def f(): return a + b * c"),
    ("a.py", "def f(): return (a,)", "def f(): return (a)"),
    ("a.py", "def f(): return x[a,]", "def f(): return x[a]"),
    ("a.py", "def f(): return 'a  b # c'", "def f(): return 'a b # c'"),
    ("a.py", "def f(): return 'a\\nb'", "def f(): return 'a\\nc'"),
    ("a.py", "def f(): return f'{a:>3}'", "def f(): return f'{a:<3}'"),
    ("a.py", "def f(): return b'a'", "def f(): return 'a'"),
    ("a.py", "def f(): pass", "async def f(): pass"),
    ("a.py", "f = 1", "f = 2"),
    ("a.py", "def f(): g(())", "def f(): g()"),
    ("a.ts", "function f(a: string) {}", "function f(a: number) {}"),
    ("a.py", "class A:\n @property\n def f(s): 1\n @f.setter\n def f(s): 2", "class A:\n @property\n def f(s): 0\n @f.setter\n def f(s): 2"),
    ("a.ts", "class A { @Get() f() {} }", "class A { @Post() f() {} }"),
    ("a.js", "class A { @get f() {} }", "class A { @post f() {} }"),
    ("a.ts", "@A() export class f {}", "@B() export class f {}"),
    ("a.js", "function f() { for (a;;) {} }", "function f() { for (;a;) {} }"),
    ("a.js", "function f() { return `a ${b} c` }", "function f() { return `a ${b}  c` }"),
    ("a.js", "function f() { return\n a }", "function f() { return a }"),
    ("a.js", "const f = 1", "let f = 1"),
]  # fmt: skip


@pytest.mark.parametrize(("path", "one", "other"), SAME)
def test_a_hash_ignores_position_comments_and_formatting(path, one, other):
    assert hash_of(path, one) == hash_of(path, other)


@pytest.mark.parametrize(("path", "one", "other"), DIFFERENT)
def test_a_hash_sees_what_changes_the_meaning(path, one, other):
    assert hash_of(path, one) != hash_of(path, other)


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        (
            "a.py",
            "N: int = 1\nclass A:\n x = 1\n class B:\n  async def f(s):\n   y = 2\n   def g(): 0",
            "N A A.x A.B A.B.f A.B.f.g",
        ),
        (
            "a.js",
            "const x = require('x'), api = { save() { const y = 1 }, load: () => 1 }\n"
            "exports.run = function () {}\nA.prototype.go = () => 1\nexport default () => 1\n"
            "class B { #n = 1; static *all() {} }",
            "api api.save api.load run A.go default B B.#n B.all",
        ),
        (
            "a.tsx",
            "export namespace N { export enum E {} }\ntype T = 1\nabstract class A { abstract f(): T }"
            "\nexport default function Page() { const click = () => 1; return <A /> }",
            "N N.E T A A.f Page Page.click",
        ),
    ],
)
def test_symbols_have_qualified_names(path, source, names):
    assert list(outline_of(path, source.encode()).symbols) == names.split()


def test_deep_broken_and_undecodable_code_is_read():
    source = b"def f(): return " + b"+".join([b"a"] * 5000) + b"\ndef g(): '\xff'\ndef h(:\n"
    symbols = outline_of("a.py", source).symbols
    assert len({symbols["f"].hash, symbols["g"].hash}) == 2
