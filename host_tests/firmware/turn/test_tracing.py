"""The trace's ring of records."""

import json

from hypothesis import given
from hypothesis import strategies as st

from companion.turn import tracing


@given(st.binary(min_size=tracing.RECORD_BYTES, max_size=tracing.RECORD_BYTES))
def test_any_trace_record_decodes_to_json(data):
    (record,) = tracing.decode(data, 7)
    assert json.loads(json.dumps(record))["seq"] == 7
    assert record["kind"] in (*tracing.KINDS, "unknown")


def test_the_trace_keeps_its_newest_records_and_says_where_they_start():
    trace = tracing.Trace()
    for now in range(3000):
        trace.refusal(now, "IDLE", "tap")
    first, data = trace.read(0)
    assert [record["ts"] for record in tracing.decode(data, first)] == list(range(first, 3000))
    assert first == 3000 - tracing.CAPACITY + 1
