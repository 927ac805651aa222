"""The check of the arguments that say where fixations and conditions lie."""

from typing import Literal

from ..configs.base import Settings


class Layout(Settings):
    window: tuple[int, int, int, int] | None = None
    continuum: Literal["circle", "line", "none"] | None = None
    cs_plus: float | None = None
    pair: tuple[str, str] | None = None
