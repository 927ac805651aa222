"""What is wrong in a settings file, in the words of the person who typed it."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from .errors import InputError, suggest

# Each is looked for in the parser's message, followed by the line at fault. The first one counts.
_SYNTAX_REMEDIES = {
    r"^Cannot overwrite": "This is set twice in its table. Keep one.",
    r"^Cannot declare": "Each [table] stands once. Phases and blocks take [[double brackets]].",
    r"=\s*\[?[„“”‚‘’]": 'Use straight quotes: "…".',
    r"=\s*(#.*)?$": "Give it a value, or put a # before the line.",
    r"(?i)=\s*(true|false|yes|no)\b": "Write true or false, in lower case.",
    r"=\s*-?[\d.]": "Write the number with a decimal point and no unit: 50% is 0.5.",
    r"=.*\\": "Put a path in 'single quotes'.",
    r'=\s*"(.*"){2}': "Put text that holds a \" in 'single quotes'.",
    r"": 'Write name = value, with text in "quotes" and a list in [brackets, with commas].',
}


class UnknownSetting(ValueError):
    def __init__(self, typed: str, table: type[BaseModel]) -> None:
        super().__init__(typed)
        self.typed, self.table = typed, table


def syntax_error(error: tomllib.TOMLDecodeError, text: str, path: Path) -> InputError:
    if not (found := re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))):
        return InputError(str(error), "Close the last quote or bracket that was opened.", path)
    line = text.split("\n")[int(found[2]) - 1].strip()[:200]
    remedy = next(
        r for sign, r in _SYNTAX_REMEDIES.items() if re.search(sign, f"{found[1]} {line}")
    )
    return InputError(f"cannot read `{line}`", remedy, path, f"line {found[2]}")


def describe(problem: Mapping[str, Any], whole: type[BaseModel]) -> str:
    """One of pydantic's problems with a file of the class `whole`."""
    place = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])[1:]
    if problem["type"] == "value_error":
        error = problem["ctx"]["error"]
        cause = _unknown(error, whole) if isinstance(error, UnknownSetting) else str(error)
    elif problem["type"] == "missing":
        cause = "this setting is missing. Add it."
    elif problem["type"] == "model_type":
        cause = f"must be a table, but is {problem['input']!r}. Put its settings under a [heading]."
    elif problem["type"] == "tuple_type":
        cause = "must be a list. Put values in [brackets], and each phase under [[double ones]]."
    else:
        cause = f"{problem['msg'].replace('Input should', 'must')}, but is {problem['input']!r}."
    return f"{place}: {cause}" if place else cause


def _unknown(error: UnknownSetting, whole: type[BaseModel]) -> str:
    """A line belongs to the last heading above it, so a right name is often in the wrong place."""
    homes = [heading for heading, table in _tables(whole) if error.typed in table.model_fields]
    remedy = suggest(error.typed, error.table.model_fields)
    if len(homes) == 1:
        remedy = f"It belongs under {homes[0]}."
    return f"unknown setting '{error.typed}'. {remedy}"


def _tables(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, type[BaseModel]]]:
    for name, field in model.model_fields.items():
        if table := table_class(field.annotation):
            repeated = ... in get_args(field.annotation)
            yield f"[[{prefix}{name}]]" if repeated else f"[{prefix}{name}]", table
            yield from _tables(table, f"{prefix}{name}.")


def table_class(annotation: Any) -> type[BaseModel] | None:
    """That of a table, an optional table, or a list of tables."""
    kinds = (annotation, *get_args(annotation))
    return next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None)
