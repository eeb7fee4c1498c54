"""Time, resets, flash, touch and what is shown."""

import subprocess
import threading

import mpy_cross
import pytest

from companion_tools.sim.board.process import BoardHangError
from companion_tools.sim.board.unit import VirtualUnit
from host_tests.sim.programs import RUNTIMES, finish, running, shown

pytestmark = pytest.mark.slow
on_both = pytest.mark.parametrize("runtime", RUNTIMES)


@on_both
def test_ticks_wrap_soon_after_boot(tmp_path, runtime):
    program = """
        before = time.ticks_ms(); time.sleep(7); after = time.ticks_ms()
        show(after < before, time.ticks_diff(after, before))
    """
    with running(tmp_path, runtime, program) as unit:
        assert finish(unit) == [(True, 7000)]


@on_both
def test_a_run_in_lockstep_is_repeatable(tmp_path, runtime):
    program = """
        order = []
        def count(ms):
            for _ in range(20):
                time.sleep_ms(ms); order.append(time.ticks_us())
        _thread.start_new_thread(count, (3,)); count(5); show(order)
    """
    runs = []
    for _ in range(2):
        with running(tmp_path, runtime, program) as unit:
            runs.append(finish(unit))
    assert runs[0] == runs[1]
    assert len(runs[0][0]) == 40


def test_with_a_speed_time_passes_by_itself(tmp_path):
    passed = threading.Event()
    with VirtualUnit(runtime="cpython", flash=tmp_path, speed=10) as unit:
        unit.follow(lambda moment: moment.now > 500 and passed.set())
        assert passed.wait(60)


@on_both
def test_what_outlives_each_kind_of_reset(tmp_path, runtime):
    program = """
        nvs, rtc = esp32.NVS("test"), machine.RTC()
        try:
            boots = nvs.get_u8("boots")
        except OSError:
            boots = 0
        show(boots, machine.reset_cause(), rtc.memory())
        nvs.set_u8("boots", boots + 1); nvs.commit(); rtc.memory(b"kept")
        if boots == 0:
            machine.reset()
        if boots == 1:
            machine.WDT(timeout=100); time.sleep(1)
    """
    with running(tmp_path, runtime, program) as unit:
        finish(unit)
        unit.power_cycle()
        unit.run(200)
        assert shown(unit) == [(0, 1, b""), (1, 2, b"kept"), (2, 3, b"kept"), (3, 1, b"")]


def test_the_watchdog_ends_a_loop_that_makes_no_call(tmp_path):
    program = """
        if machine.reset_cause() == 1:
            machine.WDT(timeout=5000); time.sleep_ms(20)
            while True: pass
        show(machine.reset_cause())
    """
    with running(tmp_path, "cpython", program, hang_cpu_s=0.3) as unit:
        assert finish(unit) == [3]


def test_without_a_watchdog_such_a_loop_is_an_error(tmp_path):
    with (
        running(tmp_path, "cpython", "while True: pass", hang_cpu_s=0.3) as unit,
        pytest.raises(BoardHangError),
    ):
        unit.run(100)


@on_both
@pytest.mark.parametrize(("write", "left"), [(1, "old"), (2, "old"), (3, "old"), (4, "new")])
def test_a_power_cut_can_fall_on_any_write(tmp_path, runtime, write, left):
    program = """
        with open("/flash/next", "w") as file:
            file.write("new")
        os.rename("next", "data")
    """
    (tmp_path / "data").write_text("old")
    with running(tmp_path, runtime, program) as unit:
        unit.cut_power_at_write(write)
        unit.wait_until(lambda: unit.resets or b">>>" in unit.console)
        assert (tmp_path / "data").read_text() == left


@on_both
def test_nothing_outside_the_flash_can_be_reached(tmp_path, runtime):
    program = """
        try:
            open("../outside", "w")
        except OSError as error:
            show(error.errno == errno.ENODEV, os.getcwd(), os.listdir("/"))
    """
    with running(tmp_path, runtime, program) as unit:
        assert finish(unit) == [(True, "/flash", ["flash"])]


@on_both
@pytest.mark.parametrize("damaged", [False, True])
def test_a_compiled_module_runs_only_if_it_matches_its_source(tmp_path, runtime, damaged):
    sources, flash = tmp_path / "sources", tmp_path / "flash"
    sources.mkdir()
    flash.mkdir()
    (sources / "answer.py").write_text("TEXT = 'forty-two'\n")
    compiled = flash / "answer.mpy"
    arguments = "-march=xtensawin", "-o", str(compiled), "answer.py"
    assert mpy_cross.run(*arguments, cwd=sources, stdout=subprocess.DEVNULL).wait() == 0
    if damaged:
        compiled.write_bytes(compiled.read_bytes().replace(b"forty", b"fifty"))
    with running(flash, runtime, "import answer; show(answer.TEXT)") as unit:
        unit.sources.append(sources)
        assert finish(unit) == ([] if damaged else ["forty-two"])
        assert (b"incompatible .mpy file" in unit.console) == damaged


@pytest.mark.micropython
@pytest.mark.parametrize(("work", "allocates"), [("n + 1", False), ("[n]", True)])
def test_the_heap_lock_stops_the_firmware_allocating_but_not_the_board(tmp_path, work, allocates):
    program = f"""
        def loop(n, buffer):
            Mic.begin(); Mic.begin()
            while True:
                time.sleep_ms(25); M5.update(); Mic.record(buffer); {work}
        _thread.start_new_thread(loop, (1, bytearray(256)))
    """
    with running(tmp_path, "micropython", program) as unit:
        unit.heap_lock(True)
        unit.run(500)
        assert ["MemoryError" in text for text in unit.violations] == [True] * allocates


@on_both
def test_a_tap_between_two_updates_is_missed(tmp_path, runtime):
    program = """
        for _ in range(2):
            time.sleep_ms(500); M5.update(); show(M5.Touch.getCount(), M5.Touch.getX())
    """
    with running(tmp_path, runtime, program) as unit:
        unit.run(100)
        unit.tap()
        unit.run(400)
        unit.touch((30, 40))
        assert finish(unit) == [(0, 0), (1, 30)]


@on_both
def test_the_ring_and_the_screen_show_what_was_sent(tmp_path, runtime):
    program = """
        for number in (17, 9):
            pin = machine.Pin(number, machine.Pin.OUT)
            machine.bitstream(pin, 0, (400, 850, 800, 450), bytes((number, 2, 3)) * 12)
        canvas = Lcd.newCanvas(320, 50, 16, True)
        canvas.fillScreen(0x0000FF); canvas.setTextColor(0xFFFFFF, 0x0000FF)
        canvas.drawString("Hi", 0, 0, Lcd.FONTS.DejaVu40); canvas.push(0, 100)
        show(canvas.textWidth("Hi"))
    """
    with running(tmp_path, runtime, program) as unit:
        assert finish(unit) == [31 + 12]
        assert unit.ring == [(2, 9, 3)] * 12
        board, screen = unit.report()["board"], unit.screen()
        assert [change["rgb"] for change in board["ring"]] == [[2, 9, 3]]
        assert [drawn["text"] for drawn in board["text"]] == ["Hi"]
        assert (screen.getpixel((200, 99)), screen.getpixel((200, 100))) == ((0, 0, 0), (0, 0, 255))
        left, top, right, bottom = screen.getchannel("R").getbbox()
        assert 0 < left < right <= 43
        assert 100 <= top < bottom <= 142


@pytest.mark.micropython
@pytest.mark.parametrize(
    ("threshold", "work", "collections"),
    [
        ("gc.threshold()", "bytearray(1000)", range(16, 21)),
        ("gc.threshold()", "roomy()", range(1, 4)),
        ("-1", "roomy()", range(1)),
        ("-1", "bytearray(1000)", range(3, 5)),
    ],
)
def test_the_collector_runs_by_the_threshold_or_a_full_heap(tmp_path, threshold, work, collections):
    program = f"""
        import gc
        def roomy(a=0, b=0, c=0, d=0, e=0, f=0, g=0, h=0, i=0, j=0, k=0, l=0):
            "Its frame comes from the heap, and is freed on return."
        room = [0] * 100_000; M5.update(); room.clear()
        gc.threshold({threshold}); gc.collect(); began = time.ticks_ms()
        for _ in range(1000):
            {work}; time.sleep_ms(1)
        show(time.ticks_diff(time.ticks_ms(), began))
    """
    with running(tmp_path, "micropython", program) as unit:
        (took,) = finish(unit)
        stalls = [one["ms"] for one in unit.report()["board"]["collections"] if one["automatic"]]
        assert len(stalls) in collections
        assert took == pytest.approx(1000 + sum(stalls), abs=2 + len(stalls))


@pytest.mark.micropython
def test_a_collection_is_charged_by_what_is_live_and_the_heap_grows_to_hold_it(tmp_path):
    program = """
        import gc
        held = bytearray(1_600_000); gc.collect(); gc.collect()
        show(gc.mem_free() - max(region[2] for region in esp32.idf_heap_info(esp32.HEAP_DATA)))
    """
    with running(tmp_path, "micropython", program) as unit:
        (free,) = finish(unit)
        assert unit.report()["board"]["collections"][-1]["ms"] == pytest.approx(250, abs=8)
        assert 0 < free < 2_000_000


@pytest.mark.parametrize(("brightness", "seen"), [(0, False), (30, False), (31, True)])
def test_nothing_is_seen_at_the_lowest_level_of_the_backlight(tmp_path, brightness, seen):
    program = f"Lcd.fillScreen(0xFFFFFF); Lcd.setBrightness({brightness})"
    with running(tmp_path, "cpython", program) as unit:
        finish(unit)
        assert bool(unit.screen().getbbox()) == seen


def test_left_to_itself_the_wifi_joins_the_first_access_point(tmp_path):
    with running(tmp_path, "cpython", "show(join().status('rssi'))") as unit:
        unit.access_points({"home": [-85, -48]})
        assert finish(unit) == [-85]
