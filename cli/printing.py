"""How the commands that analyse files end."""

from collections.abc import Iterable
from pathlib import Path

from .reading import print_notes


def print_results(findings: Iterable[str], notes: Iterable[str], out: Path) -> None:
    print_notes(map(_plain, notes))
    print(*map(_plain, findings), f"\nReport: {(out / 'report.html').resolve()}", sep="\n")


def _plain(text: str) -> str:
    """A Windows pipe would turn a minus sign into a question mark."""
    return text.replace("−", "-")
