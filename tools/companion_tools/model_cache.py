"""Fetch a model once, and keep it ready to load without a network."""

import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from companion_tools import paths
from companion_tools.errors import UserError

_LAYOUT = "models-1"  # a converter that writes something else needs a new number
# The tested commit of each default model. Any other repository is read at its latest.
REVISIONS = {
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


def prepared(
    source: str, files: Sequence[str], convert: Callable[[Path, Path], None] | None = None
) -> Path:
    """Return a cached folder with `files` of a local folder or a Hugging Face repository.

    With `convert`, it holds what that made of them instead.
    """
    local = Path(source).expanduser()
    stamps = [(local / file).stat().st_mtime_ns for file in files] if local.is_dir() else []
    version = stamps or REVISIONS.get(source, [])
    digest = hashlib.sha256(repr((source, list(files), version)).encode()).hexdigest()[:12]
    ready = paths.cache_folder() / _LAYOUT / f"{local.name}-{digest}"
    if ready.is_dir():
        return ready
    ready.parent.mkdir(exist_ok=True)
    with FileLock(f"{ready}.lock"):
        if not ready.is_dir():  # another process may have made it while this one waited
            print(f"Preparing {source}. This happens only once.", file=sys.stderr)
            work = Path(f"{ready}.partial")
            made = work / "made"
            shutil.rmtree(made, ignore_errors=True)
            made.mkdir(parents=True)
            fetched = local if stamps else _download(source, files, work / "fetched")
            if convert:
                convert(fetched, made)
            else:
                for file in files:
                    shutil.copy(fetched / file, made)
            made.rename(ready)
            shutil.rmtree(work)
    return ready


@contextmanager
def explaining(variable: str, model: str, expected: str) -> Iterator[None]:
    """Tell the user which model would not load. The runtimes raise all manner of exceptions."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UserError(
            f"cannot load the model {model}: {cause}\n"
            f"The first run needs a network and disk space. {variable} may name {expected}."
        ) from error


def _download(repository: str, files: Sequence[str], folder: Path) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm  # the hub's own bar hides when stderr is a pipe or a log

    revision = REVISIONS.get(repository)
    for file in files:
        hf_hub_download(repository, file, revision=revision, local_dir=folder, tqdm_class=tqdm)
    return folder
