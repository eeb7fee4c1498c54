"""The unit's own compiler, mpy-cross 1.25, with guards against its known faults."""

import functools
import subprocess
import tempfile
from pathlib import Path

import mpy_cross  # type: ignore[import-untyped]

from companion_tools.device.xtensa import viper
from companion_tools.errors import UserError


def compile_module(firmware: Path, name: str) -> bytes:
    source = (firmware / name).read_bytes()
    compiled = compile_source(source, name)
    if lines := sorted({store.lineno for store in viper.miscompiled(source)}):
        raise UserError(
            f"{name}, line {', '.join(map(str, lines))}: the unit's compiler gets a viper store at "
            "a constant index wrong; compute the index from a variable"
        )
    return compiled


@functools.lru_cache(maxsize=256)
def compile_source(source: bytes, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, Path(name).name), Path(folder, "output.mpy")
        path.write_bytes(source)
        arguments = "-march=xtensawin", "-s", name, "-o", str(output), str(path)
        compiler = mpy_cross.run(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        said = compiler.communicate()[0].decode(errors="replace").strip()
        # It reports a jump that is out of range, and then exits with 0 and leaves broken code.
        if compiler.returncode or said:
            raise UserError(f"mpy-cross cannot compile {name}:\n{said.replace(str(path), name)}")
        return output.read_bytes()
