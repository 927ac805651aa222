"""A folder that holds a study's backup: whose it is, and the checksums of its files."""

import json
import uuid
from contextlib import suppress
from pathlib import Path

from ..configs.errors import InputError
from .files import write_text
from .folders import overlap
from .study import Study

REGISTER = "sourcedata/backups.json"
"""Names the study, so that its backups can be told from another's, and lists them."""
CHECKSUMS = ".sha256sums"
EARLIER = ".earlier"


def rig_backup(study: Study) -> Path | None:
    """A rehearsal has a copy of the real rig.toml, but no claim to its folder."""
    folder = study.rig.backup.folder.strip()
    if not folder or study.is_rehearsal:
        return None
    return (study.root / Path(folder).expanduser()).resolve()


def known_backups(study: Study) -> list[Path]:
    """Every folder that it was ever copied to."""
    folders = [Path(name) for name in _register(study.root).get("folders", [])]
    with suppress(InputError):
        folders += [f for f in [rig_backup(study)] if f and is_backup_of(study, f)]
    return [folder for folder in dict.fromkeys(folders) if not overlap(folder, study.root)]


def is_backup_of(study: Study, folder: Path) -> bool:
    with suppress(OSError):
        name = _register(study.root).get("study")
        if name and name == _register(folder).get("study"):
            # A study that began as a copy of another has its name, but not its sessions.
            ours, theirs = _beginnings(study), _beginnings(Study(folder))
            same = [ours[stem] == theirs[stem] for stem in ours.keys() & theirs.keys()]
            return any(same) or not same
    return False


def require_suitable(study: Study, folder: Path) -> None:
    remedy = "Name a new folder on another drive."
    if overlap(folder, study.root):
        raise InputError("a backup cannot lie in its study, or the study in it", remedy, folder)
    if not folder.parent.is_dir():
        cause = f"cannot be reached, as there is no {folder.parent}"
        raise InputError(cause, "Connect the drive, or make that folder.", folder)
    if folder.is_file():
        raise InputError("is a file", remedy, folder)
    if folder.exists() and not is_backup_of(study, folder):
        if Study(folder).settings_file.exists() or (folder / REGISTER).exists():
            raise InputError("holds another study", remedy, folder)
        # A first backup that was cut off at once leaves an empty folder behind.
        if any(path.is_file() and path.name[0] != "." for path in folder.rglob("*")):
            raise InputError("is neither empty nor a backup of this study", remedy, folder)


def claim(study: Study, folder: Path) -> None:
    """Before any data go there, so that a withdrawal will find them."""
    register = {"study": uuid.uuid4().hex, "folders": []} | _register(study.root)
    register["folders"] = list(dict.fromkeys([*register["folders"], str(folder)]))
    folder.mkdir(exist_ok=True)
    for root in (study.root, folder):
        if _register(root) != register:
            write_text(root / REGISTER, json.dumps(register, indent=2) + "\n", durable=True)


def read_checksums(folder: Path) -> dict[str, str]:
    """By each file's path within the folder. `sha256sum -c` reads the same list."""
    path = folder / CHECKSUMS
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n") if path.exists() else []
    return {line[66:]: line[:64] for line in lines if line[66:]}


def write_checksums(folder: Path, checksums: dict[str, str]) -> None:
    lines = (f"{checksum}  {name}\n" for name, checksum in sorted(checksums.items()))
    write_text(folder / CHECKSUMS, "".join(lines), durable=True)


def _register(root: Path) -> dict:
    if not (path := root / REGISTER).exists():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        remedy = "The study and its backup each have this file: copy the sound one over it."
        raise InputError(f"damaged ({error})", remedy, path) from None


def _beginnings(study: Study) -> dict[str, str]:
    """When each session began, as far as its journal can be read."""
    found = {}
    for session in study.sessions():
        with suppress(OSError, ValueError, KeyError), session.journal.open("rb") as journal:
            found[session.stem] = json.loads(journal.readline())["started"]
    return found
