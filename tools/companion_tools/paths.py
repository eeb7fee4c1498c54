"""Where the firmware, the boards and the user's data are."""

from pathlib import Path

import platformdirs

# A wheel carries both folders inside this package; a checkout has them at its top.
_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "firmware").is_dir() else _PACKAGE.parents[1]

TOOLS = _PACKAGE.parent  # from which this package can be imported
FIRMWARE = _ROOT / "firmware"
BOARDS = _ROOT / "boards"


def data_folder() -> Path:
    return platformdirs.user_data_path("companion", ensure_exists=True)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("companion", ensure_exists=True)
