"""What is checked on the laptop, before a unit is touched."""

import socket
from types import SimpleNamespace

import pytest
from cryptography import x509

from companion_tools.device import authorities, settings_file, tree
from companion_tools.device.usb import repl, running
from companion_tools.errors import UserError
from host_tests.device import desk
from host_tests.device.certificates import Authority

GATEWAY = 'gateway = "wss://gateway.test"\n'
WIFI = '[[wifi]]\nssid = "Home"\npassword = "open sesame"\n'


def read(tmp_path, text):
    (tmp_path / "unit.toml").write_bytes(text.encode())
    return settings_file.read(tmp_path / "unit.toml")[0]


def test_a_missing_settings_file_points_to_a_template_that_works(tmp_path):
    with pytest.raises(UserError, match=r"copy .*unit\.example\.toml"):
        settings_file.read(tmp_path / "unit.toml")
    template = settings_file.TEMPLATE.read_text()
    assert read(tmp_path, template)["board"] == "cores3"
    assert read(tmp_path, template.replace("# mic_gain = 2", "mic_gain = 3"))["mic_gain"] == 3


def test_a_file_as_people_type_it_is_understood(tmp_path):
    typed = '\ufeffgateway = "HTTPS://gateway.test "\r\n'
    typed += "[[wifi]]\r\nssid = 42\r\npassword = 00123456\r\n"
    given = read(tmp_path, typed)
    assert given["gateway"] == "wss://gateway.test"
    assert given["wifi"] == [{"ssid": "42", "password": "00123456"}]
    assert read(tmp_path, GATEWAY + WIFI.replace("[[wifi]]", "[wifi]"))["wifi"][0]["ssid"] == "Home"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('gateway = "ws://gateway.test"\n' + WIFI, "not encrypted"),
        ('gateway = "wss://me:sesame@gateway.test"\n' + WIFI, "gateway must be an address"),
        ('gateway = "https://gateway.test/login?next=%2F"\n' + WIFI, "line 1: .*leave out /login"),
        ('gateway = "https://gateway.test/login"\n' + WIFI, "address of a page"),
        ('gateway = "https://gateway.test/#today"\n' + WIFI, "address of a page"),
        (GATEWAY + WIFI * 9, "the most is 8"),
        (GATEWAY + WIFI.replace("open ", ""), "line 4: .*8 to 64"),
        (GATEWAY + WIFI.replace('"open sesame"', "open sesame"), "line 4: "),
        (GATEWAY + "mic_gain = 33\n" + WIFI, "line 2: 'mic_gain'"),
        (GATEWAY + 'board = "core2"\n' + WIFI, "cores3, cores3-bottom3"),
        (GATEWAY + 'wake = ["nod"]\n' + WIFI, "wake must be a list out of"),
    ],
)
def test_a_mistake_is_named_and_the_password_is_not(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        read(tmp_path, text)
    assert "sesame" not in str(refusal.value)


@pytest.mark.parametrize(
    ("clean", "pasted", "warning"),
    [
        ("Home", "Our\xa0Home", "the ssid of Wi-Fi network 1 holds a no-break space"),
        ("Home", "Home\u200b", "holds a zero width space"),
        ("sesame", "sesame ", "the password of Wi-Fi network 1 starts or ends with a space"),
        (".test", ".test/fleet", "gateway has a path"),
    ],
)
def test_what_pasting_leaves_behind_is_named_and_kept(tmp_path, capsys, clean, pasted, warning):
    read(tmp_path, GATEWAY + WIFI.replace("Home", "Zoë’s Home"))
    assert not capsys.readouterr().err
    given = read(tmp_path, (GATEWAY + WIFI).replace(clean, pasted))
    said = capsys.readouterr().err
    assert warning in said and "sesame" not in said
    assert pasted in " ".join([given["gateway"], *given["wifi"][0].values()])


def test_a_units_own_values_stay_unless_they_are_unusable_or_the_file_changed(tmp_path):
    given = read(tmp_path, GATEWAY + "volume = 5\nmic_gain = 2\n" + WIFI)
    own = {"volume": 9, "mic_gain": 4, "muted": True, "patience_ms": "long", "board": "gone"}
    old = {"gateway": "ws://old.test", "wifi": [], "allow_unencrypted": True, "future": 1}
    combined = settings_file.combine(given, {"volume": 7, "mic_gain": 2}, own | old)
    assert combined == given | {"mic_gain": 4, "muted": True}


def test_a_wifi_password_from_a_phone_stays_until_the_files_changes(tmp_path):
    given = read(tmp_path, GATEWAY + WIFI)
    before, [network] = settings_file.remembered(given), given["wifi"]
    from_a_phone, retyped = (network | {"password": text} for text in ("from a phone", "retyped!"))
    on_unit = {"wifi": ["damaged", {"ssid": 1}, from_a_phone]}
    assert settings_file.networks(given, before, on_unit) == [from_a_phone]
    assert settings_file.networks(given | {"wifi": [retyped]}, before, on_unit) == [retyped]
    assert settings_file.networks(given, {"wifi": 1}, {"wifi": "damaged"}) == [network]


def test_every_public_root_that_is_named_is_still_in_certifi():
    roots = map(x509.load_der_x509_certificate, authorities.files(None).values())
    names = [root.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)[0] for root in roots]
    assert tuple(name.value for name in names) == authorities.PUBLIC


def test_a_private_ca_is_read_as_pem_or_der_and_replaces_the_public_ones(tmp_path):
    old, new, path = Authority("Old"), Authority("New"), tmp_path / "ca"
    path.write_bytes(old.der)
    assert list(authorities.files(path).values()) == [old.der]
    path.write_bytes(b"\xef\xbb\xbfOurs:\r\n" + (old.pem + new.pem).replace(b"\n", b"\r\n"))
    assert list(authorities.files(path).values()) == [old.der, new.der]
    path.write_bytes(b"".join(Authority().pem for _ in range(17)))
    with pytest.raises(UserError, match="takes 16 certificates"):
        authorities.files(path)
    with pytest.raises(UserError, match="holds no certificate"):
        authorities.files(old.issue(tmp_path)["keyfile"])


@pytest.mark.slow
def test_the_package_is_compiled_for_the_esp32_s3():
    files = desk.tree()
    assert files["companion/system/native.mpy"][:4] == bytes.fromhex("4d062b1f")
    assert not [path for path in files if "/" in path and path.endswith(".py")]
    assert {"main.py", "boards/cores3.json", "companion/clips/offline.ulaw"} <= files.keys()


@pytest.mark.parametrize(
    "source",
    [
        "def broken(:\n",
        # mpy-cross complains of this one, and still exits with 0
        "@micropython.viper\ndef f(a: int) -> int:\n    if a:\n"
        + "        a = a * 3 + 1\n" * 2000
        + "    return a\n",
    ],
    ids=["syntax", "jump"],
)
@pytest.mark.slow
def test_any_complaint_of_the_compiler_fails_the_build(tmp_path, source):
    (tmp_path / "companion").mkdir()
    for name in tree.ENTRY_POINTS:
        (tmp_path / name).touch()
    (tmp_path / "companion/long.py").write_text(source)
    with pytest.raises(UserError, match=r"cannot compile companion/long\.py"):
        tree.build(tmp_path)


def test_the_port_is_found_only_when_there_is_one_unit(monkeypatch):
    ports = [SimpleNamespace(device="modem", vid=0x1234)]
    monkeypatch.setattr(repl.list_ports, "comports", lambda: ports)
    with pytest.raises(UserError, match="no unit is plugged in"):
        repl.find_port(None)
    ports.append(SimpleNamespace(device="ACM0", vid=0x303A))
    assert repl.find_port(None) == "ACM0"
    ports.append(SimpleNamespace(device="ACM1", vid=0x303A))
    with pytest.raises(UserError, match="ACM0, ACM1"):
        repl.find_port(None)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("token=sesame", "never goes on a command line"),
        ("volume=loud", "a whole number"),
        ("mic_gian=3", "try mic_gain"),
        ("gateway=https://care.test/login?next=/", "address of a page"),
        ("volume", "NAME=VALUE"),
        ("board=core3", "choose among cores3, "),
    ],
)
def test_set_refuses_what_it_cannot_take(words, cause):
    with pytest.raises(UserError, match=cause):
        running.parse_changes([words])


def test_set_takes_a_gateway_by_its_dashboards_address_as_the_file_does():
    assert running.parse_changes(["gateway=https://care.test"]) == {"gateway": "wss://care.test"}


@pytest.mark.slow
def test_a_virtual_unit_that_is_not_running_is_named_as_the_cause():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = str(deaf.getsockname()[1])
        with pytest.raises(UserError, match="companion unit virtual"), running.firmware(port):
            pass
