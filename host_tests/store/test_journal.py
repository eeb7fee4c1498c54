import asyncio

from companion_tools.store import journal
from companion_tools.store.journal import Journal


async def test_signs_of_life_share_a_transaction_but_delay_nothing(store, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "GATHER_S", 10_000)
    stored = []

    def presence(db, number):
        stored.append((number, db))

    def call_event(db, number):
        stored.append((number, db))

    async def unasked():
        while writes.waiting(presence) or writes.waiting(call_event):
            await asyncio.sleep(0.001)

    operations = {"presence": presence, "call_event": call_event}
    writes = Journal(store, operations, tmp_path / "spool", retry_s=60)
    writes.start()
    writes.write(presence, number=0)
    await unasked()
    for number in 1, 2:
        writes.write(presence, number=number)
        await asyncio.sleep(0.01)
    assert await writes.settled()
    for number in range(3, 200):
        writes.write(presence, number=number)
    writes.write(call_event, number=200)
    await unasked()
    writes.write(presence, number=201)
    await writes.close(600)
    numbers, transactions = zip(*stored, strict=True)
    assert numbers == tuple(range(202)) and transactions[1] is transactions[2]
