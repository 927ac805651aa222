"""A participant in the files that they share with others: rows of tables, and settings."""

import gzip
import io
import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

import pandas as pd

from ..configs.errors import InputError
from .files import make_writable, replacing, write_text
from .folders import owner_of
from .import_design import key
from .inputs import TABLE_LIMIT, kind_of, pieces
from .signals import is_signal
from .study import Study
from .tables import SUBJECT_NAMES, find_column, read_table

_TOML_TEXT = r"""(?s:\"\"\".*?\"\"\"|'''.*?''')|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""


@dataclass
class Mentions:
    study: Study
    subject: str
    tables: list[Path] = field(default_factory=list)
    """Those with rows of theirs."""
    settings: dict[Path, str] = field(default_factory=dict)
    """Those that give a reason to exclude them, with the text that lacks it."""
    left: dict[Path, str] = field(default_factory=dict)

    @property
    def files(self) -> list[Path]:
        return [*self.tables, *self.settings]

    @cached_property
    def others(self) -> set[str]:
        return {session.subject for session in self.study.sessions()} - {self.subject}

    def search(self, files: Sequence[Path], own: Sequence[Path] = ()) -> None:
        """`own` are their files, among which are copies of the originals that they share."""
        theirs = {path.parent.name for path in own if _is_original(path)}
        for path in files:
            if path.match("study*.toml") or path.match("preregistration-*.json"):
                self._search_settings(path)
            elif path.match("participants*.tsv") or path.match("phenotype/*.tsv"):
                self._search_table(path, None, shared=True)
            elif _is_original(path) and path.suffix != ".toml":
                owner = owner_of(path.relative_to(self.study.root))
                self._search_table(path, owner, shared=path.parent.name in theirs or not owner)

    def strike(self) -> None:
        for path in self.files:
            make_writable(path)
        for path, text in self.settings.items():
            write_text(path, text, durable=True)
        for path in self.tables:
            _cut_rows(path, self._their_rows(_subjects_in(path)))

    def _search_table(self, path: Path, owner: str | None, shared: bool) -> None:
        try:
            kind = kind_of(path)
            is_table = kind in ("text", "workbook", "matlab") and not (owner and is_signal(path))
            cells = _subjects_in(path) if is_table else None
        except InputError:
            kind, cells = "", None
        # A column that names none of those whom the file should be of means something else.
        expected = map(key, [owner] if owner else [self.subject, *self.others])
        if cells is None or (len(cells) and {*map(_spelt, cells.unique())}.isdisjoint(expected)):
            if shared:
                self.left[path] = "is shared, and does not tell whose is what"
        elif self._their_rows(cells).any():
            if kind == "text":
                self.tables.append(path)
            else:
                self.left[path] = "has rows of theirs, but is no text table"

    def _their_rows(self, cells: pd.Series) -> pd.Series:
        """A spreadsheet may have made 1 of 01, unless 1 is somebody else."""
        spellings = [
            cell
            for cell in cells.unique()
            if _spelt(cell) == key(self.subject)
            and _plain(cell.removeprefix("sub-")) not in self.others
        ]
        return cells.isin(spellings)

    def _search_settings(self, path: Path) -> None:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        name = rf"(?<![\w-])[\"']?(?:sub-)?{self.subject}[\"']?"
        if path.suffix == ".json":
            if re.search(rf'"participants": {{[^}}]*{name}:', text):
                self.left[path] = "is frozen, and gives a reason to exclude them"
            return
        try:
            wanted = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            self.left[path] = "cannot be read, and may give a reason to exclude them"
            return
        named = wanted.get("analysis", {}).get("exclusions", {}).get("participants", {})
        if not (keys := {self.subject, f"sub-{self.subject}"} & set(named)):
            return
        for typed in keys:
            del named[typed]
        # Cut from the text, so that the lab's comments stay. The parser says which cut is right.
        entry = rf"{name}\s*=\s*(?:{_TOML_TEXT})"
        for pattern in (rf"{entry}\s*,[ ]*", rf",\s*{entry}", rf"{entry}([ \t]*#.*)?", entry):
            for match in re.finditer(pattern, text):
                if _means(shorter := text[: match.start()] + text[match.end() :], wanted):
                    self.settings[path] = shorter
                    return
        self.left[path] = "names them under analysis.exclusions.participants"


def strike_withdrawn(study: Study) -> None:
    """The tables of CS+ and ratings that a later import keeps may list them again."""
    for subject in study.withdrawn:
        mentions = Mentions(study, subject)
        mentions.search(sorted(study.root.glob("sourcedata/imported/*/[!.]*")))
        mentions.strike()


def _subjects_in(path: Path) -> pd.Series:
    table = read_table(path)
    return table.loc[:, find_column(table, "participant_id", *SUBJECT_NAMES)].fillna("")


def _cut_rows(path: Path, unwanted: pd.Series) -> None:
    """`unwanted` goes by each row's first line. The other lines stay as they are, byte for byte."""
    content = b"".join(pieces(path, TABLE_LIMIT))
    encoding = json.detect_encoding(content)
    lines = io.StringIO(content.decode(encoding), newline="").readlines()
    cut = unwanted.reindex(range(1, len(lines) + 1), method="ffill", fill_value=False)
    content = "".join(compress(lines, ~cut)).encode(encoding)
    with replacing(path, durable=True) as scratch:
        scratch.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def _is_original(path: Path) -> bool:
    return path.parent.parent.name in ("imported", "eda") and "sourcedata" in path.parts


def _spelt(cell: str) -> str:
    return _plain(key(cell))


def _plain(label: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", label)


def _means(text: str, wanted: dict) -> bool:
    try:
        return tomllib.loads(text) == wanted
    except tomllib.TOMLDecodeError:
        return False
