"""Every figure of the virtual board that is an estimate. None was measured on a CoreS3."""

from dataclasses import dataclass

THIRTY_YEARS_S = 946_684_800


@dataclass(frozen=True)
class Parameters:
    # This unit
    unique_id: str = "02c0ffee0001"
    uiflow_version: str = "V2.4.2"
    has_camera: bool = True
    has_proximity: bool = True  # a CoreS3 SE has neither
    clock_is_set: bool = False  # whether the RTC chip holds the true time at first
    ticks_wrap_after_ms: int = 6000  # from each boot, which is within a first conversation
    boot_ms: float = 300
    internal_ram_bytes: int = 100_000
    spare_heap_bytes: int = 250_000  # garbage beyond this forces a collection
    max_import_depth: int = 12
    max_canvases: int = 8

    # What calls cost
    instruction_ns: float = 5.4  # 1.3 cycles at 240 MHz
    bytecode_ns: float = 1800
    call_us: int = 10
    update_us: int = 800  # M5.update()
    i2c_us: int = 400
    glyph_us: int = 100
    qr_module_us: int = 30  # to encode one square of a QR code, and to start drawing it
    canvas_pixel_us: float = 0.05
    push_pixel_us: float = 0.55
    led_setup_us: int = 1000
    gc_ms: float = 60
    heap_walk_ms: float = 20  # gc.mem_free()
    flash_write_ms: float = 40
    flash_block_ms: float = 45  # for each whole 4 KB
    camera_init_ms: float = 650
    snapshot_ms: float = 35
    face_ms: float = 140
    pedestrian_ms: float = 350
    touch_latency_ms: int = 10  # the panel's scan, before M5.update() can see a finger
    proximity_near: int = 900
    proximity_far: int = 8
    light: int = 100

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
    tls_clock_error_s: int = THIRTY_YEARS_S  # as the vendor's source reads; 0 is the other case

    # The host
    step_ms: int = 10  # how often the board and its surroundings meet
    quick_first_join: bool = False  # skips that one scan and join; the ticks wrap as much sooner
    hang_cpu_s: float = 5  # firmware that computes for this long within a step is spinning
