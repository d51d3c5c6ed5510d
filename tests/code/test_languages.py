# ruff: noqa: E501
import pytest

from quoth.code import rules
from quoth.code.outline import outline_of
from quoth.code.team import Rule
from tests.code.test_survey import callers
from tests.code.test_syntax import hash_of

GO = """package auth

const (
\tRead = iota
\tWrite
)

var a, b = 1, 2

type Session[T any] struct{ id T }
type Store interface{ Put() }

func (s *Session[T]) Save() error {
\tvar local = 1
\treturn s.check(local)
}
"""
RUST = """pub struct Session<T>(T);
pub trait Store { const MAX: u8; fn put(&self); }
impl<T> Session<T> {
    #[inline]
    pub fn save(&self) -> u8 { self.check(1) }
}
impl<T> Store for &crate::Session<T> { fn put(&self) {} }
mod inner { pub static ON: bool = true; }
macro_rules! twice { () => {} }
on_unix! { fn wrapped() {} }
"""
JAVA = """package shop.auth;

public class Session {
    static final int MAX = 1, MIN = 0;
    Session() {}
    void save() { int local = check(1); }
    void save(String token) {}
    static class Key { enum Size { BIG } record Pair(int a) { Pair {} } }
}
"""


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("a.go", GO, "Read Write a b Session Store Store.Put Session.Save"),
        ("a.rs", RUST, "Session Store Store.MAX Store.put Session.save Session.put inner inner.ON twice wrapped"),
        ("A.java", JAVA, "Session Session.MAX Session.MIN Session.Session Session.save Session.Key Session.Key.Size Session.Key.Size.BIG Session.Key.Pair Session.Key.Pair.Pair"),
    ],
)  # fmt: skip
def test_what_a_file_defines(path, source, names):
    assert list(outline_of(path, source.encode()).symbols) == names.split()


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [
        ("a.go", "func f(a, b int) { g(a); h(b) }", "// f is.\nfunc f(\n a,\n b int,\n) {\n g(a) // c\n\n h(b)\n}\n", True),
        ("a.go", "type f struct{ a int; b int }", "type (\n f struct {\n a int // c\n b   int\n }\n)\n", True),
        ("a.go", "func (a A) f() {}", "func (a *A) f() {}", False),
        ("a.go", 'func f() { g("a b") }', 'func f() { g("a  b") }', False),
        ("a.go", "const (\n e = iota\n f\n)\n", "const (\n e = iota\n n\n f\n)\n", False),
        ("a.go", "const (\n f = 1\n)\n", "const (\n e = 2\n f = 1\n)\n", True),
        ("a.rs", "fn f(a: u8) { match a { 1 => g(|b| b), _ => {} } }", "/// Doc\nfn f(\n a: u8,\n) {\n match a {\n 1 => { g(|b| { b }) } /* c */\n _ => {},\n }\n}", True),
        ("a.rs", "fn f() -> T { g() }", "fn f() -> T { g(); }", False),
        ("a.rs", "fn f() { { let a = lock(); } b() }", "fn f() { let a = lock(); b() }", False),
        ("a.rs", 'fn f() { g(r"a") }', "fn f() { g(a) }", False),
        ("a.rs", "#[derive(A)]\n/// Doc\nstruct f;", "#[derive(A, B)]\n/// Doc\nstruct f;", False),
        ("A.java", "class A { int f(int a) { return (a); } }", "class A {\n /** Doc */\n int f(int a)\n {\n return a; // c\n }\n}", True),
        ("A.java", "class A { void f() {} void g() {} void f(int a) {} }", "class A { void f() {} void f(int a) {} }", True),
        ("A.java", "class A { void f() {} void f(int a) {} }", "class A { void f() {} void f(long a) {} }", False),
        ("A.java", "class A { void f() {} }", "class A { @Deprecated void f() {} }", False),
        ("A.java", "class A { final int e, f = 1; }", "class A { int e, f = 1; }", False),
    ],
)  # fmt: skip
def test_a_hash_follows_meaning_and_not_layout(path, before, after, is_same):
    assert (hash_of(path, before) == hash_of(path, after)) == is_same


@pytest.mark.parametrize(
    ("path", "source", "typed"),
    [
        ("a.go", GO, "(*Session[T]).Save"),
        ("a.rs", RUST, "Session::save"),
        ("A.java", JAVA, "Session#save(String)"),
    ],
)
def test_a_decision_follows_a_move_and_notices_a_change_and_a_rename(repo, path, source, typed):
    repo.commit({path: source})
    made = repo.decide(anchor=f"{path}::{typed}")
    assert [one.decision.id for one in repo.checkout().why(typed).decisions] == [made]
    repo.commit({path: None, f"moved/{path}": source})
    assert repo.freshness() == ("fresh", "fresh")
    assert repo.check({"cache.txt": "NewRedisClient()\n"}).verdict == "blocked"
    repo.commit({f"moved/{path}": source.replace("check", "skip")})
    assert repo.freshness() == ("stale", "stale")
    repo.commit({f"moved/{path}": source.replace("ave(", "tore(")})
    assert repo.freshness() == ("orphaned", "orphaned")


def test_go_callers_are_found_in_the_package_and_through_its_module(repo):
    repo.stage(
        {
            "svc/go.mod": "module example.com/my-shop/v2\n",
            "svc/root.go": "package shop\nfunc Open() {}",
            "svc/auth/a.go": GO,
            "svc/auth/b.go": "package auth\nfunc (x Session[T]) check() { Sign() }",
            "svc/auth/sign_linux.go": "package auth\nfunc Sign() {}",
            "svc/auth/sign_windows.go": "package auth\nfunc Sign() {}",
            "svc/cmd/m.go": 'package main\nimport (\n"example.com/my-shop/v2"\n"example.com/my-shop/v2/auth"\n)\n'
            "func m(s S) { auth.Sign(); s.Save(); shop.Open() }",
            "svc/cmd/n.go": 'package main\nimport "other.org/auth"\nfunc n(s S) { auth.Sign(); s.Save() }',
        }
    )
    expected = [("svc/auth/b.go", "Session.check", True), ("svc/cmd/m.go", "m", True)]
    assert callers(repo, "svc/auth/sign_windows.go::Sign") == expected
    assert callers(repo, "Session.check") == [("svc/auth/a.go", "Session.Save", True)]
    assert callers(repo, "Session.Save") == [("svc/cmd/m.go", "m", False)]
    assert callers(repo, "svc.Open") == [("svc/cmd/m.go", "m", True)]


def test_rust_callers_are_found_through_uses_paths_and_macros(repo):
    repo.stage(
        {
            "Cargo.toml": '[package]\nname = "my-shop"\n',
            "src/lib.rs": "mod auth;\nmod web;\npub use auth::{keys::sign as seal, Session};",
            "src/auth.rs": "pub mod keys;\npub struct Session;\nimpl Session { fn a(&self) { self.open() } }",
            "src/auth/keys.rs": "use super::*;\npub fn sign() {}\nimpl Session { fn open() {} }\n"
            "mod tests { use super::*; fn t() { assert!(sign()); } }",
            "src/web/mod.rs": "use crate::auth::{self, Session};\n"
            "fn w() { auth::keys::sign(); Session::open() }\nfn x(s: S) { s.sign(); s.open() }",
            "tests/it.rs": "fn i() { my_shop::seal() }\nfn j() { other::sign() }",
        }
    )
    assert callers(repo, "sign") == [
        ("src/auth/keys.rs", "tests.t", True),
        ("src/web/mod.rs", "w", True),
        ("tests/it.rs", "i", True),
    ]
    assert callers(repo, "Session::open") == [
        ("src/auth.rs", "Session.a", True),
        ("src/web/mod.rs", "w", True),
        ("src/web/mod.rs", "x", False),
    ]


def test_java_callers_are_found_in_the_package_and_through_imports(repo):
    repo.stage(
        {
            "main/shop/Keys.java": "package shop;\nclass Keys { static void sign() {} class In { void i() { sign(); } } }",
            "main/shop/Sub.java": "package shop;\nclass Sub extends Keys { void s() { sign(); } }",
            "main/shop/Odd.java": "package shop;\nimport other.Keys;\nclass Odd { void o() { Keys.sign(); } }",
            "main/web/A.java": "package web;\nimport static shop.Keys.sign;\nclass A { void a() { sign(); } }",
            "main/web/B.java": "package web;\nimport shop.*;\nclass B { void b() { run(Keys::sign); new Keys(); } }",
            "test/shop/T.java": "package shop;\nclass T { void t() { Keys.sign(); } }",
        }
    )
    assert [(name, certain) for _, name, certain in callers(repo, "Keys.sign")] == [
        *((name, True) for name in ("Keys.In.i", "A.a", "B.b", "T.t")),
        ("Sub.s", False),
    ]
    assert callers(repo, "Keys") == [("main/web/B.java", "B.b", True)]


@pytest.mark.parametrize(
    ("kind", "phrase", "found", "spared"),
    [
        ("forbid", "redis", "django_redis RedisCache REDIS_URL newRedis AWSRedis REDISPool redis6 _redis", "redistribute Redistribute REDISTRIBUTE preRedistribute credis"),
        ("forbid", "sha1", "sha1sum newSHA1 hmac_sha1", "sha128"),
        ("forbid", "eval(", "eval(a) b.eval(a)", "literal_eval(a)"),
        ("require", "login_required", "@login_required", "not_login_required"),
    ],
)  # fmt: skip
def test_a_forbidden_word_is_found_inside_an_identifier(kind, phrase, found, spared):
    search = rules.pattern(Rule(kind, phrase, [])).search
    assert list(filter(search, [*found.split(), *spared.split()])) == found.split()
