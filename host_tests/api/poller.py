"""Another system, which reads the API, and the answers that it is to find."""

from fastapi.testclient import TestClient

from companion_tools.api import app
from companion_tools.care.help import worrying_answers
from companion_tools.store import api_tokens
from companion_tools.store.columns import utc_now


def client_of(store, name="records", own_words=False):
    token = store.transact(api_tokens.add, name, own_words)
    return TestClient(app.create(store), headers={"Authorization": f"Bearer {token}"})


class Poller:
    """Keeps a copy of one list by following its cursor, as the manual says to."""

    def __init__(self, get, name, limit=2):
        self._get, self._address = get, f"/api/v1/{name}?limit={limit}&cursor="
        self.cursor, self.copy, self.restarts = "", {}, 0

    def poll(self):
        """Return the items that have come since the last poll."""
        items = []
        while True:
            page = self._get(self._address + self.cursor).raise_for_status().json()
            if page["restarted"]:
                self.copy, self.restarts = {}, self.restarts + 1
            self.copy |= {one["id"]: one for one in page["items"]}
            self.cursor, items = page["cursor"], items + page["items"]
            if not page["more"]:
                return items


def record(db, step, choice="Well", resident=1, at=None, tell_after=0, **fields):
    usual = {"conversation_id": "c", "turn_id": step, "topic": step, "question": "How?"}
    usual |= {"wording": "answered", "worrying": False, "plan": "morning"}
    fields = usual | {"step": step, "choice": choice} | fields
    worrying_answers.record(db, resident, "a1", at or utc_now(), tell_after, **fields)
