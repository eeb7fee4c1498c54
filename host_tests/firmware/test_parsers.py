"""Whatever the unit is given, it gets a valid result or one named error."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companion import protocol, settings

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)

GOOD = {
    "gateway": "wss://gateway.test",
    "token": "s3cret",
    "wifi": [{"ssid": "Café", "password": "s3cret"}],
}


@given(st.sampled_from(list(protocol.FROM_GATEWAY)), st.data())
def test_a_wire_message_is_refused_unless_each_field_has_its_type(kind, data):
    fields = protocol.FROM_GATEWAY[kind]
    text = protocol.encode(kind, **{name: data.draw(JSON) for name in fields})
    with contextlib.suppress(protocol.ProtocolError):
        message = protocol.decode(text, protocol.FROM_GATEWAY)
        assert {name: type(message[name]) for name in fields} == fields


@given(st.binary(max_size=60) | JSON.map(lambda value: json.dumps(value).encode()))
def test_noise_is_neither_a_message_nor_settings(data):
    with pytest.raises(protocol.ProtocolError):
        protocol.decode(data, protocol.FROM_UNIT)
    with pytest.raises(settings.SettingsError):
        settings.parse(data)


@pytest.mark.parametrize("data", [b" " * 4097 + b"{}", b"[" * 4000])
def test_what_is_too_long_or_too_deep_is_refused(data):
    with pytest.raises(protocol.ProtocolError):
        protocol.decode(data, protocol.FROM_UNIT)
    with pytest.raises(settings.SettingsError, match="damaged"):
        settings.parse(data)


@given(st.sampled_from([*settings.DEFAULTS, *settings.REQUIRED]), JSON)
def test_a_setting_is_kept_as_given_or_named_in_the_error(key, value):
    try:
        checked = settings.check({**GOOD, key: value})
    except settings.SettingsError as error:
        assert key in str(error)
        assert "s3cret" not in str(error)
    else:
        assert settings.parse(json.dumps(checked).encode())[key] == value
