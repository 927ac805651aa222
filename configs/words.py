"""Counts, lists and their order, as people write them."""

import re
from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[object], most: int = 8) -> str:
    """'a, b and c', cut short after `most` items."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def natural(label: str) -> list[tuple[str, float]]:
    """For sorting: face-2 before face-10, and -45 before 0."""
    if re.fullmatch(r"[+-]?\d+(\.\d+)?", label):
        return [("", float(label))]
    return [(text, float(n or 0)) for text, n in re.findall(r"(\D*)(\d*)", label.casefold())][:-1]
