"""The contents of texts.toml: everything that a participant reads."""

from pathlib import Path
from typing import Any

from .base import Settings
from .choices import ChoiceTexts
from .phases import Phase

LANGUAGES = {path.stem: path for path in sorted((Path(__file__).parent / "texts").glob("*.toml"))}


class Texts(Settings):
    welcome: str
    """Opens the session."""
    press_to_continue: str
    """Stands under every instruction."""
    wait: str
    """Shows while the operator is busy."""
    paused: str
    """Shows in a pause."""
    rest: str
    """The self-paced break before a run."""
    goodbye: str
    """Ends the session."""
    no: str
    """The answer no."""
    yes: str
    """The answer yes."""
    scale_keys: str
    """Stands under every question, and names its keys."""
    workup: str
    """Introduces the work-up."""
    agree_first: str
    """Asks for consent to the first shock."""
    agree: str
    """Asks for consent to each rise of the current."""
    painful: str
    """The question after a shock in the work-up quest."""
    bearable: str
    """The question after a test of the working current."""
    intensity: str
    """The question after a shock in the work-up steps."""
    intensity_ends: tuple[str, str]
    """The ends of its scale."""
    ratings: str
    """Introduces the ratings after a phase."""
    expectancy: str
    """The question of a rating."""
    expectancy_ends: tuple[str, str]
    """The ends of its scale."""
    detection: str
    """Introduces the detection task."""
    pick: str
    """The question of the detection task."""
    felt: str
    """With a DS7A: asks whether a rise of the current was felt."""
    try_stop_key: str
    """Asks the participant to try the stop key."""
    try_sound: str
    """Asks for consent to hearing the sound once."""
    scanner: str
    """Shows while a run waits for the scanner."""
    look: str
    """Opens the instructions before a run."""
    oddball: str
    """Joins those instructions if the phase has oddballs."""
    rated: str
    """Joins them if it has ratings within trials."""
    size: str
    """The question above the size scale."""
    size_rated: str
    """Joins the instructions if the size is rated too."""
    timed_rest: str
    """Shows during a phase's break_s."""
    after_cs_plus: str
    """Ends the instructions of a phase whose shock_on is cs_plus."""
    after_warning: str
    """The same for warning."""
    after_nothing: str
    """The same for nothing."""
    phases: dict[str, str] = {}
    """Instructions of your own in place of those, by the phase's name."""
    sound_words: dict[str, str] = {}
    """With a sound as the aversive event, these words are swapped in the texts, in this order."""
    choices: ChoiceTexts | None = None
    """The texts of the artifact tasks. A word after $ is filled in."""

    def for_choices(self) -> "Texts":
        """The same texts, without a word of shocks."""
        assert self.choices
        return self.model_copy(update=self.choices.model_dump(include={"welcome", "paused"}))

    def for_sound(self) -> "Texts":
        """The same texts, speaking of sounds in place of shocks."""

        def swap(text: Any) -> Any:
            for old, new in self.sound_words.items() if isinstance(text, str) else ():
                text = text.replace(old, new)
            return text

        return self.model_copy(update={name: swap(text) for name, text in self})

    def instructions(self, phase: Phase, aversive: bool, sized: bool = False) -> str:
        """The lab's own for this phase, or else ones that are true of its settings."""
        parts = [self.look, self.oddball * bool(phase.oddballs), self.rated * bool(phase.rated)]
        parts.insert(2, self.size_rated * bool(phase.rated and sized))
        parts.append(getattr(self, f"after_{phase.shock_on}") * aversive)
        return self.phases.get(phase.name) or "\n\n".join(filter(None, parts))
