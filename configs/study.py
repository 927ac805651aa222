"""The contents of study.toml, and the presets that a study starts from."""

from typing import Literal

from pydantic import NonNegativeInt

from .analysis import Analysis
from .base import PRESETS, Settings
from .errors import InputError, suggest
from .protocol import Protocol


class StudySettings(Settings):
    paradigm: Literal[
        "faces",
        "circles-simple",
        "circles-differential",
        "artifacts-1",
        "artifacts-2",
        "artifacts-3",
    ] = "faces"
    """The kind of study."""
    seed: NonNegativeInt = 0
    """Decides the allocation of CS+ and every trial order."""
    protocol: Protocol
    """What participants go through. Each session stores its own copy."""
    analysis: Analysis = Analysis()
    """What `feargen analyze` does."""

    def unused(self) -> set[str]:
        own = {"protocol.choices", "analysis.errors"}
        if not self.protocol.choices:
            return own
        own |= {f"protocol.{name}" for name in ("stimuli", "aversive", "record", "layout")}
        own |= {f"analysis.{name}" for name in ("session", "exclusions", "statistics")}
        names = {f"protocol.{name}" for name in Protocol.model_fields}
        return (names | {f"analysis.{name}" for name in Analysis.model_fields}) - own


def preset(paradigm: str = "faces") -> StudySettings:
    files = {path.stem: path for path in PRESETS.glob("*.toml")}
    if paradigm.lower() not in files:
        raise InputError(f"unknown paradigm '{paradigm}'", suggest(paradigm, files))
    return StudySettings.load(files[paradigm.lower()])
