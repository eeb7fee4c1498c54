from companion_tools.device.releases import orders
from companion_tools.store import units


def test_the_page_shows_how_far_a_release_has_come_and_why_it_failed(operator, store):
    assert "No release has been rolled out" in operator.get("/releases").text
    with store.write() as db:
        fleet = [unit.id for unit in orders.enrolled(db)]
        orders.add_release(db, "2.0", b"release")
        orders.roll_out(db, "2.0", fleet)
        due = orders.due(db, fleet)
        orders.record(db, fleet[0], due[fleet[0]].id, "failed", 0, "it crashed: <module>")
        orders.record(db, fleet[1], due[fleet[1]].id, "downloading", 40, "")
        units.record_presence(db, fleet[2], "link", "2.0")
        orders.change_settings(db, {"wifi": [{"ssid": "a", "password": "hunter2"}]}, fleet[:1])
    page = operator.get("/releases").text
    for words in (f"Running on 1 of {len(fleet)}", "1 failed", "downloading 40%", "&lt;module&gt;"):
        assert words in page
    assert "wifi" in page and "hunter2" not in page


def test_a_unit_in_safe_mode_needs_attention(operator, store):
    with store.write() as db:
        unit = next(unit for unit in orders.enrolled(db) if unit.resident)
        units.record_presence(db, unit.id, "link", "1.0")
        units.record_status(db, unit.id, {"state": "SAFE_MODE", "safe_mode": "it hung"})
    page = operator.get("/").text
    assert "Safe mode" in page and "it hung" in page
    assert "Safe mode" in operator.get(f"/units/{unit.id}").text
