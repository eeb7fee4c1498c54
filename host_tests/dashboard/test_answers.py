import socket
import threading

import httpx
import pytest
import uvicorn
from sqlalchemy.exc import OperationalError

from companion_tools.care.records import answer_export
from host_tests.api.poller import record

pytestmark = pytest.mark.slow


def test_a_carer_downloads_answers_and_the_log_says_so(log_in_as, store):
    store.transact(record, "sleep", "Answered", turn_id="t1", kind="words")
    store.transact(record, "mood", resident=2)
    carer = log_in_as("carer")
    for page, address, names in [
        ("/residents/1", "/residents/1/answers.csv", ["Ada"]),
        ("/residents", "/answers.csv", ["Ada", "Bert"]),
    ]:
        assert f'href="{address}"' in carer.get(page).text
        response = carer.get(address)
        assert [line.split('"')[1] for line in response.text.splitlines()[1:]] == names
        assert "My hip" in response.text and response.headers["cache-control"] == "no-store"
    assert len(carer.get("/answers.csv?since=2999-01-01").text.splitlines()) == 1
    assert carer.get("/answers.csv?since=soon").status_code == 400
    assert carer.get("/residents/99/answers.csv").status_code == 404
    log = log_in_as("administrator").get("/log").text
    assert log.count("exported") == 3 and "answers since 2999-01-01" in log


def test_a_download_that_an_outage_cuts_short_does_not_look_whole(dashboard, operator, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("", None, OSError())

    monkeypatch.setattr(answer_export, "_columns", fail)
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/answers.csv"
    server = uvicorn.Server(uvicorn.Config(dashboard, log_config=None, lifespan="off"))
    serving = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    serving.start()
    try:
        with pytest.raises(httpx.RemoteProtocolError):
            httpx.get(address, cookies=dict(operator.cookies), trust_env=False, timeout=None)
    finally:
        server.should_exit = True
        serving.join()
