"""Every figure of the virtual board that is an estimate. None was measured on a CoreS3."""

from dataclasses import dataclass
from typing import Literal

THIRTY_YEARS_S = 946_684_800

Panel = Literal["ili9342c", "ili9342e"]


@dataclass(frozen=True)
class Parameters:
    # This unit
    unique_id: str = "02c0ffee0001"
    uiflow_version: str = "V2.4.2"
    panel: Panel = "ili9342c"
    panel_dummy_bits: int = 0  # before a register's bits. Owners report both 0 and 1
    has_camera: bool = True
    has_proximity: bool = True  # a CoreS3 SE has neither
    clock_is_set: bool = False  # whether the RTC chip holds the true time at first
    ticks_wrap_after_ms: int = 6000  # from each boot, which is within a first conversation
    boot_ms: float = 300
    internal_ram_bytes: int = 100_000
    hotspot_bytes: int = 20_000  # of that
    psram_bytes: int = 7_400_000  # that the heap can have
    heap_bytes: int = 3_500_000  # on CPython; on MicroPython these two are found
    live_bytes: int = 650_000
    battery_minutes: float = 120  # from full to off
    max_import_depth: int = 12
    max_canvases: int = 8

    # What calls cost
    instruction_ns: float = 5.4  # 1.3 cycles at 240 MHz
    bytecode_ns: float = 1800
    call_us: int = 10
    update_us: int = 800  # M5.update()
    i2c_us: int = 400
    pixel_us: float = 0.4  # SPI at 40 MHz
    glyph_us: int = 100
    qr_module_us: int = 30  # to encode one square of a QR code, and to start drawing it
    canvas_pixel_us: float = 0.05
    push_pixel_us: float = 0.55
    led_setup_us: int = 1000
    gc_mark_ns: float = 144  # for each live byte. With the next, 250 ms for the 1.6 MB of 0.2
    gc_sweep_ns: float = 10  # for each byte in use, live or garbage
    heap_walk_ms: float = 20  # gc.mem_free()
    flash_write_ms: float = 40
    flash_block_ms: float = 45  # for each whole 4 KB
    camera_init_ms: float = 650
    snapshot_ms: float = 35
    face_ms: float = 140
    pedestrian_ms: float = 350
    touch_latency_ms: int = 10  # the panel's scan, before M5.update() can see a finger
    touch_latches: bool = True  # whether the interrupt line stays low once the finger has gone
    proximity_near: int = 120  # one owner reports 300 with a finger on the sensor,
    proximity_far: int = 8
    proximity_noise: int = 2
    light: int = 0  # and 0 to 5 in the evening

    # Audio
    audio_begin_ms: float = 10
    audio_end_ms: float = 5
    mic_pickup_ms: float = 2
    mic_dma_margin: int = 2  # DMA buffers that cannot be relied on to hold sound
    mic_click: float = 4000  # the peak of the click when the microphone starts
    mic_settle_ms: int = 100  # by when it has died away
    room_noise: float = 20  # RMS, of 32,768
    echo_db: float | None = None  # the speaker's level at the microphone, or None for no echo
    reverb_ms: int = 400  # how long the echo takes to fall by 60 dB; `echo_db` includes it all

    # Network
    wifi_join_ms: float = 1000
    wifi_scan_ms: float = 2200
    hotspot_switch_ms: float = 100  # on or off
    power_save_ms: float = 200  # added to the downlink unless the firmware asks for PM_NONE
    round_trip_ms: float = 0
    line_kbit_s: float | None = None  # each way, with TCP/IP's headers. None is no limit
    tcp_window_bytes: int = 5760
    max_sockets: int = 10
    socket_us: int = 50
    dns_ms: float = 20
    dns_dead_ms: float = 15_000
    tls_handshake_ms: float = 1000
    tls_p384_ms: float = 500  # more, for each signature by such a key, which is checked in software
    tls_clock_error_s: int = THIRTY_YEARS_S  # as the vendor's source reads; 0 is the other case

    # The host
    step_ms: int = 10  # how often the board and its surroundings meet
    quick_first_join: bool = False  # skips that one scan and join; the ticks wrap as much sooner
    hang_cpu_s: float = 5  # firmware that computes for this long within a step is spinning
