import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_models_runtime_keeps_no_report_for_its_maker(tmp_path):
    """It would queue one under the cache folder as soon as it was imported."""
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    ours = {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    program = "import companion_tools.language.embedding"
    subprocess.run([sys.executable, "-c", program], env=home | ours, check=True)
    assert list(tmp_path.rglob("*onnxruntime*")) == []
