"""Keeping processes out of each other's way. The system lets go of a dead one's locks."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from ..configs.errors import InputError
from .session import Session


def holding(session: Session) -> AbstractContextManager:
    """Keeps a second process away from the participant."""
    lock = session.root / "sourcedata" / ".locks" / f"{session.subject.lower()}.lock"
    return _taken(lock, f"another feargen is working with participant {session.subject}")


def _taken(lock: Path, cause: str) -> AbstractContextManager:
    try:
        return FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise InputError(cause, "Let it finish, or close it.") from None
