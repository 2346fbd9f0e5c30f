"""MAVLink 2 signing. It lies outside the flight core, so no key reaches the settings or a log."""

import codecs
import hashlib
import hmac
import re
import time
from enum import IntEnum
from pathlib import Path

from flightctl.errors import InputError
from flightctl.files import read_bytes
from flightctl.link.framer import CHECKSUM, SIGNATURE, V2, Frame, scan, sealed

KEY_BYTES, STAMP_BYTES, DIGEST_BYTES = 32, 6, 6
EPOCH_UNIX_S, TICKS_PER_S = 1_420_070_400, 100_000
NEW_STREAM_TICKS = 60 * TICKS_PER_S  # How far behind our time a sender may begin.
UNVERIFIED = "Frames without a valid signature are ignored. If that is all of them, check the key."


class LinkId(IntEnum):
    """Each signer has its own, or the receiver would take one's stamps for old ones of another."""

    LOOP = 1
    WATCHDOG = 2
    GROUND = 3


def read_key(path: Path) -> bytes:
    """32 bytes, 64 hexadecimal digits, or a passphrase, hashed as MAVProxy hashes it."""
    data = read_bytes(path, "signing key", limit_mib=1)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", "replace").strip()
    if re.fullmatch(r"[0-9a-fA-F]{64}", text):
        return bytes.fromhex(text)
    if text and text.isprintable() and "\ufffd" not in text:
        return hashlib.sha256(text.encode()).digest()
    if len(data) == KEY_BYTES:
        return data
    remedy = "Give one line with the passphrase, or with the key's 64 hexadecimal digits"
    raise InputError(path, "this is not a signing key", remedy)


class Signer:
    def __init__(self, key: bytes, link_id: LinkId) -> None:
        self._key, self.link_id = key, link_id
        # A step of the wall clock must not reach the stamps.
        self._offset = round((time.time() - EPOCH_UNIX_S) * TICKS_PER_S) - _ticks()
        self._streams: dict[tuple[int, int, int], int] = {}
        # The newest that was sent or verified, since a computer may have no clock.
        self.stamp = self._offset + _ticks()
        self.refused = 0

    def sign(self, data: bytes) -> bytes:
        """Our own frames, each with a signature."""
        parts: list[bytes] = []
        for frame in scan(data)[0]:
            self.stamp = max(self.stamp + 1, self._offset + _ticks())
            flagged = sealed(frame.message_id, b"%c\1%b" % (frame.data[1], frame.data[3:-CHECKSUM]))
            head = b"%b%c%b" % (flagged, self.link_id, self.stamp.to_bytes(STAMP_BYTES, "little"))
            parts += head, self._digest(head)
        return b"".join(parts)

    def is_authentic(self, frame: Frame) -> bool:
        data = frame.data
        authentic = (data[0], data[2]) == (V2, 1) and hmac.compare_digest(
            self._digest(data[:-DIGEST_BYTES]), data[-DIGEST_BYTES:]
        )
        self.refused += not authentic
        return authentic

    def accepts(self, frame: Frame) -> bool:
        """Authentic, and no replay. A stamp counts only once verified, so damage blocks nothing."""
        if not self.is_authentic(frame):
            return False
        stream = frame.system, frame.component, frame.data[-SIGNATURE]
        stamp = int.from_bytes(frame.data[1 - SIGNATURE : -DIGEST_BYTES], "little")
        if stamp <= self._streams.get(stream, self.stamp - NEW_STREAM_TICKS):
            return False
        self._streams[stream], self.stamp = stamp, max(self.stamp, stamp)
        return True

    def _digest(self, head: bytes) -> bytes:
        return hashlib.sha256(self._key + head).digest()[:DIGEST_BYTES]


def _ticks() -> int:
    return time.monotonic_ns() // (10**9 // TICKS_PER_S)
