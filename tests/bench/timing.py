"""Timing answers as they stream."""

import asyncio
import time
from dataclasses import dataclass

import httpx

from tests.bench.paced_model import token


@dataclass
class Timing:
    first: float
    last: float
    whole: bool


async def _timed(ask, count):
    async with httpx.AsyncClient(timeout=300, trust_env=False, verify=False) as client:
        began = time.perf_counter()
        pieces = [(text, time.perf_counter() - began) async for text in ask(client, f"Say {count} at 50")]
    whole = "".join(text for text, _ in pieces) == "".join(map(token, range(count)))
    return Timing(pieces[0][1], pieces[-1][1], whole)


# One for all calls, because the bare graph keeps its connections.
_loop = asyncio.new_event_loop()


def at_once(askers, *, tokens):
    return _loop.run_until_complete(
        asyncio.gather(*(_loop.create_task(_timed(ask, tokens)) for ask in askers))
    )


def first_token(ask):
    (timing,) = at_once([ask], tokens=5)
    assert timing.whole
    return timing.first


def seconds_of(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
