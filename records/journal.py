"""The session's truth: one JSON record a line, only ever appended to."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def read_journal(path: Path) -> list[Record]:
    """The whole records. A line that a crash tore is passed over."""
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):
            record = json.loads(line.decode("ascii"))
            if isinstance(record, dict) and "kind" in record:
                records.append(record)
    return records


def first_record(path: Path) -> Record:
    """Without reading the rest. Empty if there is none."""
    with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
        return dict(json.loads(file.readline()))
    return {}


def of_kind(records: list[Record], kind: str, **fields: Any) -> list[Record]:
    found = [record for record in records if record["kind"] == kind]
    return [record for record in found if fields.items() <= record.items()]


class Journal:
    """A record reaches the system at once, which survives a killed process. If `durable`, a
    thread then takes it to the disk, which survives a power cut and costs the caller no frame.
    """

    def __init__(self, path: Path, now: Callable[[], float], durable: bool = True) -> None:
        self.records = read_journal(path)
        self._now, self._durable = now, durable
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab")
        # A torn last line must not swallow the next record.
        self._separator = b"\n" if self._file.tell() else b""
        self._failure: OSError | None = None
        self._unsynced, self._closing = threading.Event(), False
        self._syncer = threading.Thread(target=self._keep_syncing, name="journal", daemon=True)
        if durable:
            self._syncer.start()

    def append(self, kind: str, sync: bool = False, **fields: Any) -> Record:
        """With `sync`, return only once the record is on the disk."""
        if self._failure:
            raise self._failure
        record = {"kind": kind, "time": round(self._now(), 6), **fields}
        line, self._separator = self._separator + json.dumps(record).encode() + b"\n", b"\n"
        self._file.write(line)
        self._file.flush()
        self._separator = b""
        self.records.append(record)
        if sync and self._durable:
            os.fsync(self._file.fileno())
        elif self._durable:
            self._unsynced.set()
        return record

    def find(self, kind: str, **fields: Any) -> list[Record]:
        return of_kind(self.records, kind, **fields)

    def close(self) -> None:
        self._closing = True
        if self._durable:
            self._unsynced.set()
            self._syncer.join()
        self._file.close()

    def _keep_syncing(self) -> None:
        last_round = False
        while not last_round:
            self._unsynced.wait()
            self._unsynced.clear()
            last_round = self._closing
            try:
                os.fsync(self._file.fileno())
            except OSError as error:
                self._failure = error
