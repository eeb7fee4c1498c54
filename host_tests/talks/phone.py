"""A responder's page and a unit in a talk, each as its side of the wire."""

import asyncio
import json
import re

import httpx
import numpy as np
from websockets.asyncio.client import connect

from companion import protocol
from companion_tools.audio import from_mulaw
from companion_tools.store.models import Contact

SITE = "https://care.example.org"
HER_VOICE = bytes(range(64)) * 10
THEIR_VOICE = from_mulaw(bytes(range(16, 32)) * 20)  # 20 ms


class Phone:
    """One browser, with its own cookies."""

    def __init__(self, site, path, tls=None, cookies=None):
        self._url, self._tls, self.cookies = site + path, tls, dict(cookies or {})
        self.socket, self.heard = None, b""

    @classmethod
    def at_link(cls, gateway, message, **options):
        path = re.search(r"/a/\w+$", message["message"])[0]
        return cls(f"http://127.0.0.1:{gateway.port}", path, **options)

    async def page(self):
        async with httpx.AsyncClient(verify=self._tls or False, trust_env=False) as client:
            response = await client.get(self._url, headers=self._headers())
        self.cookies |= {cookie.name: cookie.value for cookie in response.cookies.jar}
        return response.text

    async def talk(self, csrf=None):
        csrf = csrf or re.search(r'data-csrf="(\w+)"', await self.page())[1]
        url, headers = self._url.replace("http", "ws", 1) + "/talk", self._headers()
        self.socket = await connect(url, additional_headers=headers, ssl=self._tls, proxy=None)
        await self.socket.send(csrf)
        return self

    async def until(self, state):
        """Return the news of this state. The talk must not end before it."""
        while (news := await self._next()).get("state") != state:
            assert news.get("state") != "ended", news
        return news

    async def ending(self):
        return (await self.until("ended"))["ending"]

    async def hear(self):
        self.heard = b""
        while not self.heard:
            assert (await self._next()).get("state") != "ended"
        return np.frombuffer(self.heard, "<i2")

    async def say(self, *pieces):
        for piece in pieces:
            await self.socket.send(piece.tobytes())
        await self.socket.send("release")

    async def _next(self):
        frame = await asyncio.wait_for(self.socket.recv(), 30)
        if isinstance(frame, str):
            return json.loads(frame)
        self.heard += frame
        return {}

    def _headers(self):
        return {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}


def name_sue(db, named=True):
    db.get(Contact, 1).named = named


async def take(unit, row):
    """Take `ring` or `put_through` as the firmware does, and play the first words."""
    await unit.expect(row)
    await unit.send("close", reason="make_way")
    await unit.send("open", reason=row)
    await unit.send(row, turn=unit.next_turn())
    return await unit.answer()


async def speak_in_a_talk(unit, codes=HER_VOICE):
    await unit.socket.send(protocol.header(protocol.TALK_AUDIO, unit.next_turn()) + codes)


async def talk_both_ways(phone, unit):
    await take(unit, "put_through")
    await phone.until("connected")
    await speak_in_a_talk(unit)
    assert (await phone.hear()).tolist() == from_mulaw(HER_VOICE).tolist()
    await phone.say(*[THEIR_VOICE] * 5)
    assert from_mulaw((await unit.answer()).audio).tolist() == THEIR_VOICE.tolist() * 5
