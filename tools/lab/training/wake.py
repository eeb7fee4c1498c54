"""Train the two shipped phrases from nothing, and rewrite the firmware's models."""

from pathlib import Path
from typing import Annotated

import typer

from companion.audio.wake.wake_model import SHIPPED
from companion_tools.device.wake.training import recipe

PHRASES = {"name": ["Hello Robin"], "cry": ["help me", "help, help"]}
_CANDIDATES_AN_HOUR = {"name": 3, "cry": 9}  # a unit has both, and the shorter phrase needs more


def main(
    corpus: Annotated[Path, typer.Argument(envvar="COMPANION_CORPUS", exists=True)],
    only: Annotated[str, typer.Option(help="name or cry.")] = "",
) -> None:
    """Train the shipped phrases. Each takes as long as `companion wake train`."""
    for way in [only] if only else PHRASES:
        rivals = [phrase for other in PHRASES if other != way for phrase in PHRASES[other]]
        model = recipe.train(PHRASES[way], corpus, rivals, _CANDIDATES_AN_HOUR[way])
        Path(SHIPPED[way]).write_bytes(model.encode())
        print(f"Wrote {SHIPPED[way]}")


if __name__ == "__main__":
    typer.run(main)
