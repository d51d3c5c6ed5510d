"""Print results as Markdown tables, ready for the docs."""

from collections.abc import Iterable


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: object) -> None:
    """At once, since the next may take minutes to measure."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_table(names: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    print_heading(*names)
    for cells in rows:
        print_row(*cells)
