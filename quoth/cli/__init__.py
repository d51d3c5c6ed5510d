"""The `quoth` command. Each command imports what it needs when it runs, so all start quickly."""


def main() -> None:
    from .app import app

    app(prog_name="quoth")
