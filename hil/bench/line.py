"""One direction of a serial line, with its faults."""

import math
from collections import deque
from collections.abc import Sequence
from random import Random

from flightctl.link.framer import V2_HEADER
from flightctl.safety.preflight import BITS_PER_BYTE
from flightctl.state import STEP_S
from hil.bench.conditions import HEALTHY, Wire

Arrivals = list[tuple[float, bytes]]  # Each with its time since the start of the step.
SENDER_BYTES = 1024  # A sender whose buffer is full leaves messages out.
MOST_FRAMES = 20_000
PERFECT = HEALTHY.uplink


class Line:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._under_way: deque[tuple[float, bytes]] = deque(maxlen=MOST_FRAMES)
        self._steps = 0
        self._free_s = self._grown_s = 0.0

    def carry(self, frames: Sequence[bytes], wire: Wire) -> Arrivals:
        """Send these, and return what arrives within this step."""
        now_s, under_way = self._steps * STEP_S, self._under_way
        self._steps += 1
        if not under_way and wire == PERFECT:
            return [(0.0, b"".join(frames))] if frames else []
        if wire.cut:
            under_way.clear()
            return []
        growth_s = wire.growth_ms_per_s / 1000 * STEP_S
        self._grown_s = self._grown_s + growth_s if growth_s else 0.0
        delay_s = self._grown_s + (wire.delay_ms + self._random.uniform(0, wire.jitter_ms)) / 1000
        for frame in frames:
            self._send(self._spoilt(frame, wire), wire, now_s, delay_s)
        arrivals: dict[float, bytes] = {}
        after_s = 0.0
        while under_way and not wire.held and under_way[0][0] < now_s + STEP_S - 1e-9:
            due_s, data = under_way.popleft()
            after_s = max(after_s, due_s - now_s)  # Nothing overtakes.
            arrivals[after_s] = arrivals.get(after_s, b"") + data
        return list(arrivals.items())

    def _send(self, data: bytes, wire: Wire, now_s: float, delay_s: float) -> None:
        byte_s = BITS_PER_BYTE / wire.baud if wire.baud else 0.0
        done_s = max(self._free_s, now_s) + len(data) * byte_s
        if data and (not byte_s or done_s - now_s <= SENDER_BYTES * byte_s):
            self._free_s, due_s = done_s, done_s + delay_s
            if burst_s := wire.burst_ms / 1000:
                due_s = math.ceil(due_s / burst_s) * burst_s
            self._under_way.append((due_s, data))

    def _spoilt(self, frame: bytes, wire: Wire) -> bytes:
        random, data = self._random, bytearray(frame)
        if random.random() < wire.loss:
            return b""
        if random.random() < wire.corruption:
            data[random.randrange(len(data))] ^= 1 << random.randrange(8)
        if random.random() < wire.wrong_ids:
            data[min(V2_HEADER - 3, len(data) - 1)] ^= random.randrange(1, 256)
        if random.random() < wire.stray_bytes:
            data.insert(0, random.choice(b"\xfd\xfe"))
        return bytes(data)
