from datetime import timedelta

import pytest

from companion_tools.store import homes, patience, residents, units
from companion_tools.store.columns import utc_now
from companion_tools.store.database import writing


@pytest.fixture
def db():
    with writing() as db:
        units.enrol(db, "a1")
        units.assign(db, "a1", residents.add(db, name="Ada", time_zone="UTC").id)
        yield db


def report(db, cut_offs):
    status = {"boot": 1, "cut_off": cut_offs, "settings": {"patience_ms": sent(db) or 2000}}
    units.record_status(db, "a1", status)
    return sent(db)


def sent(db):
    return homes.of_units(db, ["a1"])["a1"].patience_ms


def test_each_cut_off_adds_patience_once_up_to_a_limit(db):
    assert [report(db, count) for count in (0, 1, 1, 2, 50)] == [None, 2400, 2400, 2800, 4000]
    assert patience.described(residents.find(db, "Ada")) == "4000 ms, learnt"


def test_it_returns_a_little_each_day_to_where_it_began(db):
    report(db, 1)
    seen = []
    for days in range(6):
        patience.ease(db, utc_now() + timedelta(days=days, minutes=days))
        seen.append(sent(db))
    assert seen == [2400, 2300, 2200, 2100, 2000, None]


def test_a_patience_that_an_operator_has_fixed_does_not_learn(db):
    report(db, 1)
    ada = residents.change(db, residents.find(db, "Ada").id, patience_ms=1500)
    assert (report(db, 5), ada.learnt_patience_ms) == (1500, None)
