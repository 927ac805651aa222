"""How a stimulus set is made."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from .base import Settings

MOST_STIMULI = 99


class Source(Settings):
    kind: Literal["faces", "rings", "circles", "gratings", "images", "morph"] = "faces"
    """What is shown: drawn faces, ring sizes, white circles of true size on black, grating
    orientations, your finished images, or morphs of your photographs."""
    count: int = Field(default=8, ge=2, le=MOST_STIMULI)
    """Number of stimuli. With images, all in the folder are taken."""
    continuum: Literal["auto", "circle", "line"] = "auto"
    """What the stimuli lie on, evenly spaced. auto is a line for rings, circles and morphs of
    two photographs, and otherwise a circle."""
    seed: NonNegativeInt = 0
    """faces: chooses the two identities."""
    radius: float = Field(default=1.0, ge=0.2, le=1.5)
    """faces and morph: how far they lie from their middle. Smaller is harder to tell apart, and has
    less stress in the calibration. Morphs go up to 1."""
    calibrate: bool = True
    """faces and morph: space them evenly in a model of primary visual cortex. Otherwise their
    parameters take equal steps."""
    packaged: bool = True
    """faces: if all else here is at its default, take the faces that come with feargen. They are
    calibrated for a picture_deg of 24 to 30; for other sizes set this to false."""
    diameters_deg: tuple[PositiveFloat, PositiveFloat] = (5.8, 13.6)
    """rings: the first and the last, in degrees of visual angle. Steps are equal on the screen. The
    rings are dark and 10 pixels thick."""
    diameters_mm: tuple[PositiveFloat, PositiveFloat] = (50.8, 119.42)
    """circles: the first and the last, in millimetres on the screen. picture_deg has no effect."""
    orientations_deg: tuple[float, float] = (-45.0, 45.0)
    """gratings on a line: the first and the last, clockwise from vertical. A circle goes once
    through all 180 degrees."""
    cycles_per_deg: PositiveFloat = 1.0
    """gratings: the spatial frequency. They fill a soft disc half as wide as the picture, with a
    Michelson contrast of 50% in grey levels."""
    folder: str = ""
    """images and morph: the folder of pictures, from the study's folder. Images are taken in the
    order of their names, 2 before 10."""
    landmarks: str = ""
    """morph: the table of landmarks, with the columns image, landmark, x and y."""
    background: int | None = Field(default=None, ge=0, le=255)
    """images: grey level of the screen. If left out, that of the images' edges."""

    @property
    def sizes_mm(self) -> list[float]:
        first, last = self.diameters_mm
        return [round(first + (last - first) * n / (self.count - 1), 2) for n in range(self.count)]

    @property
    def picture_mm(self) -> float:
        """The width of the pictures of circles."""
        return 1.05 * max(self.diameters_mm)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        needed = {"images": ["folder"], "morph": ["folder", "landmarks"]}.get(self.kind, [])
        for name in needed:
            if not getattr(self, name):
                raise ValueError(f"kind '{self.kind}' needs the setting '{name}'. Add it.")
        for name, kinds in _APPLIES_TO.items():
            if self.kind not in kinds and getattr(self, name) != Source.model_fields[name].default:
                raise ValueError(
                    f"'{name}' has no effect on kind '{self.kind}'. "
                    f"Remove it, or set kind to '{kinds[0]}'."
                )
        if self.kind in ("rings", "circles") and self.continuum == "circle":
            raise ValueError("ring sizes lie on a line. Set continuum to 'line'.")
        spans = self.orientations_deg != Source.model_fields["orientations_deg"].default
        if spans and self.continuum != "line":
            raise ValueError("orientations_deg are the ends of a line. Set continuum to 'line'.")
        if self.kind == "morph" and self.radius > 1:
            raise ValueError("morphs cannot go beyond their photographs. Set radius to 1 or less.")
        for name in ("diameters_deg", "diameters_mm", "orientations_deg"):
            first, last = getattr(self, name)
            if not 0 < abs(last - first) < 180:
                raise ValueError(f"the two {name} must differ, by less than 180.")
        return self


_APPLIES_TO = {
    "seed": ["faces"],
    "packaged": ["faces"],
    "radius": ["faces", "morph"],
    "calibrate": ["faces", "morph"],
    "diameters_deg": ["rings"],
    "diameters_mm": ["circles"],
    "orientations_deg": ["gratings"],
    "cycles_per_deg": ["gratings"],
    "folder": ["images", "morph"],
    "landmarks": ["morph"],
    "background": ["images"],
}
