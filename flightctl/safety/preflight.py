"""The checklist that must pass before anything engages. It reads parameters, and sets none."""

from collections.abc import Mapping

from flightctl.link.checks import Check
from flightctl.link.framer import CHECKSUM, KNOWN, SIGNATURE, V2_HEADER
from flightctl.link.peer import Peer
from flightctl.state import RATE_HZ

LEAST_RATE_SHARE = 0.8
MOST_LOAD = 0.9  # Of the line, which also carries texts and replies.
BITS_PER_BYTE = 10
BAUDS = (115_200, 230_400, 460_800, 921_600)


def check_kind(peer: Peer) -> Check:
    same = peer.heard_kind == peer.kind
    other = "the policy is for another kind of autopilot"
    return Check("autopilot", same, "the policy's kind" if same else other)


def check_rates(peer: Peer, needed: tuple[int, ...], now_s: float) -> Check:
    rates_hz = peer.rates_hz(needed, now_s)
    if missing := [name for name, hz in rates_hz.items() if hz < 1]:
        remedy = "check the port's protocol, and that the autopilot has a position"
        return Check("stream rates", False, f"no {', '.join(missing)}: {remedy}")
    hz, name = min((hz, name) for name, hz in rates_hz.items())
    if hz < LEAST_RATE_SHARE * RATE_HZ:
        remedy = "raise the baud rate, and stop other stream requests"
        return Check("stream rates", False, f"{name} at {hz:.0f} Hz, not {RATE_HZ}: {remedy}")
    return Check("stream rates", True, f"{min(hz, RATE_HZ):.0f} Hz or more")


def check_baud(streams_hz: Mapping[int, int], baud: int | None, signed: bool) -> Check:
    if baud is None:
        return Check("baud budget", True, "not a serial line")
    wrapping = V2_HEADER + CHECKSUM + SIGNATURE * signed
    bits = BITS_PER_BYTE * sum(hz * (KNOWN[one][1] + wrapping) for one, hz in streams_hz.items())
    found = f"{bits / baud:.0%} of {baud} baud"
    if bits <= MOST_LOAD * baud:
        return Check("baud budget", True, found)
    enough = next(one for one in BAUDS if bits <= MOST_LOAD * one)
    return Check("baud budget", False, f"{found}: use {enough} or more at both ends")
