"""`companion wake`: try the wake phrases on recordings, or train another."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from companion.audio.wake import wake_model
from companion.protocol import PHRASES
from companion_tools.errors import UserError, trying


class _ListensByDefault(TyperGroup):
    """A group whose default command is `listen`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if named else ["listen", *args])


group = typer.Typer(cls=_ListensByDefault)


@group.command()
def listen(
    recordings: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Recordings.")],
    model: Annotated[
        Path | None, typer.Option(help="From `wake train`, in place of both shipped phrases.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON for each.")] = False,
) -> None:
    """Show when recordings would wake a unit. `companion wake AUDIO...` is short for this."""
    from companion_tools.audio import read_wav
    from companion_tools.device.wake import listening, model_file
    from companion_tools.speech.loading import load_scorer

    shipped = {way: Path(wake_model.SHIPPED[way]) for way in PHRASES}
    paths = {"name": model} if model else shipped
    models = {way: model_file.read(path) for way, path in paths.items()}
    scorer = load_scorer()
    for path in recordings:
        found = listening.verdicts(read_wav(path), models, scorer)
        if as_json:
            times = [one.ms for one, _ in found], [one.ms for one, way in found if way]
            print(json.dumps({"file": str(path), "candidates": times[0], "wakes": times[1]}))
            continue
        told = [
            f"wakes at {one.ms / 1000:.1f} s ({' or '.join(models[way].phrases)})"
            if way
            else f"a candidate at {one.ms / 1000:.1f} s, which the gateway turns down"
            for one, way in found
        ]
        print(f"{path}: {'; '.join(told) or 'nothing is sent'}")


@group.command()
def train(
    phrase: Annotated[str, typer.Argument(help='Three syllables or more, such as "Hello Jasper".')],
    corpus: Annotated[
        Path, typer.Option(envvar="COMPANION_CORPUS", help="Has reading/, with hours of speech.")
    ],
    out: Annotated[Path, typer.Option(help="The model's file, such as jasper.wake.")],
) -> None:
    """Make a model for another name, from synthesized voices. It takes up to half an hour."""
    try:
        from companion_tools.device.wake.training import recipe
    except ModuleNotFoundError as error:
        raise UserError(f"training needs {error.name}: pip install '.[wake]'") from None
    phrases = [recipe.checked(phrase)]
    with trying(f"write {out}"):  # now, and not after half an hour
        fresh = not out.exists()
        out.parent.mkdir(parents=True, exist_ok=True)
        out.open("ab").close()
        if fresh:
            out.unlink()
    model = recipe.train(phrases, corpus)
    with trying(f"write {out}"):
        out.write_bytes(model.encode())
    print(f"Wrote {out}. Try it with: companion wake --model {out} AUDIO...")
