"""The one prompt, whichever way it reaches a model."""

from pathlib import Path
from typing import NamedTuple

from palace.formats.times import iso_day
from palace.pipeline.refine.lines import Dossier


class Prompt(NamedTuple):
    instructions: str
    data: str

    @property
    def text(self) -> str:
        return f"{self.instructions}\n\n{self.data}"


def write_prompt(dossier: Dossier, now: float) -> Prompt:
    instructions = (Path(__file__).parent / "templates" / "instructions.txt").read_text(encoding="utf-8")
    about = [f"Today is {iso_day(now)}."]
    about += [f"The owner is {dossier.owner}."] * bool(dossier.owner)
    about += [f"This file is only for the owner's work on {dossier.wing}."] * bool(dossier.wing)
    closing = f"END OF DOSSIER. Now write the file, best first, between BEGIN {dossier.id} and END."
    return Prompt(instructions.format(id=dossier.id).strip(), f"DOSSIER. {' '.join(about)}\n{dossier.text}\n{closing}")
