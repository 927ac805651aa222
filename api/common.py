"""What the functions share: results that show themselves, and messages that name arguments."""

import gc
import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

from ..configs.errors import InputError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_IN_PYTHON = {
    r"--column (\w+)=NAME": r"columns={'\1': NAME}",
    r"--variable\b": "--variables",
    r"--where (\w+)=(\w+)": r"where={'\1': '\2'}",
    r"--order (CS\S+?),(\S+?),(\S+?),(\S+?),": r"order=['\1', '\2', '\3', '\4'],",
    r"--continuum line": "continuum='line'",
    r"--smooth 1": "smooth=1",
    r"masks\.tsv": "`masks`",
    r"--pair or decoding\.pair|decoding\.pair": "`pair`",
    r"\bsmoothing_s\b": "smooth",
}


class Summarised:
    """Shows its findings and notes, and the names of its tables."""

    def __repr__(self) -> str:
        own = vars(self)
        tables = [f"{name} ({len(t):,} rows)" for name, t in own.items() if hasattr(t, "columns")]
        notes = [f"Note: {note}" for note in own["notes"]]
        heading = f"{type(self).__name__}: {', '.join(tables)}"
        return "\n".join([heading, *own.get("findings", ()), *notes])


def reworded(text: str) -> str:
    """The commands' messages name options, such as --cs-plus; here that is `cs_plus`."""
    for pattern, replacement in _IN_PYTHON.items():
        text = re.sub(pattern, replacement, text)
    return re.sub(r"(?<![\w'-])--([a-z][a-z-]*)", lambda m: f"`{m[1].replace('-', '_')}`", text)


def all_reworded(notes: Iterable[str]) -> list[str]:
    return [reworded(note) for note in notes]


def public(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Rewords its errors, and spares the caller the traceback through feargen."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        usual = gc.get_threshold()
        gc.set_threshold(50_000)  # Collecting during the first call's imports takes a fifth of it.
        try:
            return function(*args, **kwargs)
        except InputError as error:
            cause, remedy, place = all_reworded([error.cause, error.remedy, error.place])
            raise InputError(cause, remedy, error.file, place) from None
        finally:
            gc.set_threshold(*usual)

    return call
