"""Each trap of the CoreS3 is reported, and the right way round it is not."""

import pytest

from host_tests.sim.programs import RUNTIMES, finish, running

pytestmark = pytest.mark.slow

BUFFERS = 'a, b, c = [array("h", bytes(3200)) for _ in range(3)]\n'
MIC = BUFFERS + "Mic.begin(); Mic.begin()\n"
PLAY = BUFFERS + "play = lambda x, channel=0: Speaker.playRaw(x, 16000, False, 1, channel, False)\n"

TRAPS = {
    "ran together": "Mic.begin(); Speaker.begin()",
    "record() blocked on a third": MIC + "Mic.record(a); Mic.record(b); Mic.record(c)",
    "restarted in mid-capture": BUFFERS + "Mic.record(a); Mic.record(b)",
    "left a buffer queued": MIC + "Mic.record(a); Mic.record(b); Mic.end()",
    "queued again": MIC + "Mic.record(a); Mic.record(a)",
    "configured while it ran": MIC + "Mic.config(dma_buf_len=320)",
    "multiple of 4": "Mic.config(dma_buf_len=1024)",
    "no I2S port 2": "m = M5.createMic(); m.config(i2s_port=2); m.begin()",
    "playRaw() blocked on a third": PLAY + "play(a); play(b); play(c)",
    "changed while it was queued": PLAY + "play(a); a[0] = 1; time.sleep_ms(50)",
    "on top of each other": PLAY + "play(a, -1); play(b, -1)",
    "overwrote the marker": PLAY + "play(a); Speaker.stop(0); play(b)",
    "truncated to 8 bits": "Speaker.setVolume(256)",
    "lacks a glyph": "Lcd.drawString('caf\\u00e9', 0, 0)",
    "ran off the screen": "Lcd.drawString('Please say that again', 0, 0, Lcd.FONTS.DejaVu40)",
    "used as a font": "Lcd.setFont(24)",
    "convert float to int": "Lcd.fillRect(0, 0, 320 / 2, 10, 0)",
    "needs psram": "Lcd.newCanvas(320, 240)",
    "canvases are leaking": "for _ in range(20): Lcd.newCanvas(8, 8)",
    "had no frame": "camera.snapshot()",
    "had freed it": (
        "camera.init(); faces = dl.ObjectDetector(dl.model.HUMAN_FACE_DETECT)\n"
        "dl.ObjectDetector(dl.model.PEDESTRIAN_DETECT); faces.infer(camera.snapshot())"
    ),
    "Port A": (
        "camera.init(); pin = machine.Pin(2, machine.Pin.OUT)\n"
        "machine.bitstream(pin, 0, (400, 850, 800, 450), bytes(3))"
    ),
    "never ended": ("for _ in 1, 2: m = M5.createMic(); m.config(i2s_port=0); m.begin()"),
    "connect during a scan": (
        "wlan = network.WLAN(); wlan.active(True); _thread.start_new_thread(wlan.scan, ())\n"
        "time.sleep_ms(10); wlan.connect('home')"
    ),
    "hotspot has no password": "network.WLAN(network.AP_IF).active(True)",
    "open to the home's network": "socket.socket().bind(('0.0.0.0', 80))",
    "too long for a QR code": "Lcd.drawQR('x' * 54, 0, 0, 145, 3)",
    "nested too deep": (
        "for i in range(13):\n"
        "    with open('m%d.py' % i, 'w') as file: file.write('import m%d' % (i + 1))\n"
        "import m0"
    ),
    "can't create thread": "for _ in range(9): _thread.start_new_thread(time.sleep, (1,))",
    "internal I2C": "machine.Pin(12)",
    "without a timezone": "machine.RTC().datetime((2030, 1, 1, 0, 0, 0, 0, 0))",
    "two threads": (
        "_thread.start_new_thread(lambda: (M5.update(), time.sleep(1)), ())\n"
        "time.sleep_ms(10); M5.update()"
    ),
    "default stack": "_thread.stack_size(0); _thread.start_new_thread(M5.update, ())",
    "background thread printed": "_thread.start_new_thread(show, ())",
    "a thread died": "_thread.start_new_thread(lambda: 1 // 0, ())",
    "sockets are leaking": "for _ in range(11): socket.socket()",
    "ignores socket option": "socket.socket().setsockopt(socket.SOL_SOCKET, 8, 1)",
    "without verifying": (
        "context = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT); context.verify_mode = tls.CERT_NONE\n"
        "context.wrap_socket(socket.socket(), do_handshake_on_connect=False)"
    ),
    "no module named 'neopixel'": "import neopixel",
    "no module named 'typing'": "import typing",
}


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_is_reported(tmp_path, runtime, trap):
    with running(tmp_path, runtime, TRAPS[trap]) as unit:
        unit.wait_until(lambda: unit.violations, 2000)
        assert trap in unit.violations[0]


@pytest.mark.parametrize(
    "program",
    [MIC + "Mic.record(bytearray(640))", PLAY + "play(bytes(a))"],
    ids=["microphone", "speaker"],
)
def test_cpython_sees_a_queued_buffer_that_nothing_keeps(tmp_path, program):
    with running(tmp_path, "cpython", program) as unit:
        unit.run(300)
        assert ["left to the garbage collector" in text for text in unit.violations] == [True]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_right_handover_is_not_reported(tmp_path, runtime):
    program = """
Mic.record(a); Mic.record(b); time.sleep_ms(5)
while Mic.isRecording(): pass
Mic.end(); play(a); play(b); Speaker.stop(0)
while Speaker.isPlaying(0): pass
play(c); Speaker.end(); Mic.begin()
time.timezone("GMT0"); machine.RTC().datetime((2030, 1, 1, 0, 0, 0, 0, 0))
show(time.time())
"""
    with running(tmp_path, runtime, MIC + PLAY + program) as unit:
        assert finish(unit) == [1_893_456_000]
        assert unit.violations == []
