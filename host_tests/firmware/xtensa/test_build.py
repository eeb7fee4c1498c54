"""What the build refuses, and what a unit makes of the bytes that it is given."""

import shutil

import pytest

from companion_tools.device import tree
from companion_tools.device.xtensa import compiler, viper
from companion_tools.errors import UserError
from companion_tools.paths import FIRMWARE
from companion_tools.sim.board import flash
from host_tests.firmware import scripted_gateway
from host_tests.firmware.scripted_gateway import WORDS, tone
from host_tests.firmware.update.workshop import replace
from host_tests.released.source import SECOND

SPECTRUM = "companion/audio/vad/spectrum.py"


@pytest.mark.parametrize(
    ("line", "refused"),
    [
        ("out[1] = a", True),
        ("out[255] += a", True),
        ("out[SIZE - 1] = a", True),
        ("a, out[2] = a, a", True),
        ("out[0] = out[7]", False),
        ("out[a + 1] = a", False),
    ],
)
def test_a_viper_store_at_a_constant_index_is_found(line, refused):
    function = f"def f(out: ptr32, a: int) -> int:\n    {line}\n    return a\n"
    assert bool(list(viper.miscompiled("@micropython.viper\n" + function))) == refused
    assert not list(viper.miscompiled(function))


@pytest.mark.slow
def test_the_build_refuses_the_first_releases_vad_and_names_the_lines(released_source):
    with pytest.raises(UserError, match=r"vad_spectrum\.py, line 111, 127, 168, 169, 170:"):
        tree.build(released_source)


@pytest.mark.slow
@pytest.mark.parametrize("release", [SECOND], ids=[SECOND.name])
def test_a_build_of_released_source_has_the_known_answer_where_that_reads_it(released_source):
    assert list(tree.generated(released_source)) == ["companion/hearing/known_answer.txt"]


@pytest.mark.slow
def test_the_build_refuses_a_source_that_is_deaf_itself(tmp_path):
    shutil.copytree(FIRMWARE, tmp_path, dirs_exist_ok=True)
    replace(tmp_path / "companion/audio/vad/detector.py", "self.log_odds >> 5", "-1")
    with pytest.raises(UserError, match="does not hear"):
        tree.build(tmp_path)


@pytest.mark.xtensa
def test_a_unit_converses_on_the_machine_code_of_a_deploy():
    with scripted_gateway.room(runtime="xtensa", board="cores3-pdm") as room:
        assert not list(room.unit.flash.glob("companion/**/*.py"))
        room.gateway.reply(room.ask(), tone(300))
        room.wait("played")
        assert room.reasons()[:3] == ["tap", "vad_end", "tts_start"]
        assert room.unit.status()["hearing_ok"]


@pytest.mark.xtensa
@pytest.mark.parametrize(("runtime", "hears"), [("cpython", True), ("xtensa", False)])
def test_a_miscompiled_unit_is_deaf_only_as_machine_code_and_knows_it(tmp_path, runtime, hears):
    source, folder = tmp_path / "source" / SPECTRUM, tmp_path / "flash"
    source.parent.mkdir(parents=True)
    shutil.copy(FIRMWARE / SPECTRUM, source)
    for offset in 21, 22, 23:
        replace(source, f"features[{offset} + band]", f"features[{offset + 18}]")
    flash.install_firmware(folder, compiled=True)
    compiled = compiler.compile_source(source.read_bytes(), SPECTRUM)
    (folder / SPECTRUM).with_suffix(".mpy").write_bytes(compiled)
    with scripted_gateway.room(runtime=runtime, flash=folder, online=False) as room:
        room.unit.sources.append(tmp_path / "source")
        assert room.wait("status")["status"]["hearing_ok"] is hears
        room.unit.tap()
        room.unit.play(WORDS)
        room.unit.run(800)
        assert bool(room.gateway.got("commit")) is hears
