"""Finding every MAVLink frame of a file at once: what `link.framer` does, for arrays."""

import numpy as np
from numpy.typing import NDArray

from flightctl.arrays import Indices
from flightctl.link.framer import CHECKSUM, KNOWN, SIGNATURE, V1_HEADER, V2, V2_HEADER
from flightctl.logs.formats.log import CHUNK, Loss, losses_between

V1, STAMP = 0xFE, 8
LONGEST = V2_HEADER + 255 + CHECKSUM + SIGNATURE
FRAME = np.dtype(
    [("start", "i8"), ("size", "u2"), ("id", "u2"), ("system", "u1"), ("component", "u1")]
)

_SEEDS, _SIZES = np.zeros(2**16, np.uint8), np.zeros(2**16, np.uint8)  # By message.
_SEEDS[[*KNOWN]] = [seed[0] for seed, _ in KNOWN.values()]
_SIZES[[*KNOWN]] = [size for _, size in KNOWN.values()]


def _shifted(crcs: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """MAVLink's checksum, moved on by one byte of zeros."""
    for _ in range(8):
        crcs = ((crcs >> 1) ^ ((crcs & 1) * 0x8408)).astype(np.uint16)
    return crcs


_BY_BYTE = _shifted(np.arange(2**16, dtype=np.uint16))
_BY_WORD = _BY_BYTE[_BY_BYTE]


def find_frames(data: bytes) -> tuple[NDArray[np.void], int]:
    """The frames, and the size of the stamp before each: none in bytes straight from a link."""
    frames = np.concatenate([_checked(data, at) for at in range(0, len(data) + 1, CHUNK)])
    starts = frames["start"]
    ends = starts + frames["size"]
    gaps = starts[1:] - ends[:-1]
    stamp = 0 if np.count_nonzero(gaps == 0) > np.count_nonzero(gaps == STAMP) else STAMP
    # One in 65,536 false starts passes the checksum. It overlaps a true frame, and has no follower.
    overlapping = np.flatnonzero(gaps < 0)
    if not len(overlapping):
        return frames, stamp
    followers = starts[starts.searchsorted(ends[overlapping] + stamp).clip(max=len(starts) - 1)]
    followed = (followers == ends[overlapping] + stamp) | (ends[overlapping] == len(data))
    ends[overlapping[~followed]] = 0
    outside = starts >= np.append(0, np.maximum.accumulate(ends)[:-1])
    return frames[outside & (ends > 0)], stamp


def frame_losses(data: bytes, frames: NDArray[np.void], stamp: int) -> tuple[list[Loss], int]:
    """The damage, and the number of frames that are whole but of another dialect."""
    losses, foreign = [], 0
    starts = frames["start"]
    for at, size in losses_between(starts - stamp, starts + frames["size"], len(data)):
        end = at + size
        while (length := _foreign_size(data[at + stamp : at + stamp + V2_HEADER])) and (
            at + stamp + length <= end
        ):
            at, foreign = at + stamp + length, foreign + 1
        losses += [Loss(at, end - at)] * (at < end)
    return losses, foreign


def _foreign_size(head: bytes) -> int:
    if len(head) == V2_HEADER and head[0] == V2 and int.from_bytes(head[7:], "little") not in KNOWN:
        return V2_HEADER + head[1] + CHECKSUM + SIGNATURE * (head[2] & 1)
    unknown = len(head) >= V1_HEADER and head[0] == V1 and head[5] not in KNOWN
    return V1_HEADER + head[1] + CHECKSUM if unknown else 0


def _checked(data: bytes, first: int) -> NDArray[np.void]:
    """Those that start within one chunk."""
    padded = data[first : first + CHUNK + LONGEST] + bytes(2 * LONGEST)
    octets = np.frombuffer(padded, np.uint8)
    words = np.ndarray(len(padded) - 1, "<u2", padded, strides=(1,))
    at = np.flatnonzero(octets[:CHUNK] - np.uint8(V2) <= V1 - V2)
    v2, lengths = octets[at] == V2, octets[at + 1]
    ids = np.where(v2, words[at + 7], octets[at + 5])
    flags = v2 * octets[at + 2]
    covered = np.where(v2, V2_HEADER, V1_HEADER) + lengths - 1
    sizes = 1 + covered + CHECKSUM + SIGNATURE * flags
    likely = np.where(v2, (flags < 2) & (octets[at + 9] == 0), lengths <= _SIZES[ids])
    rows = np.flatnonzero(likely & (_SIZES[ids] > 0) & (first + at + sizes <= len(data)))
    rows = rows[np.argsort(-covered[rows].astype(np.int16), kind="stable")]
    begins, counts = at[rows] + 1, covered[rows].astype(np.intp)
    crcs = _word_checksums(words, begins, counts // 2)
    crcs = np.where(counts % 2, _BY_BYTE[crcs ^ octets[begins + counts - 1]], crcs)
    rows = np.sort(rows[_BY_BYTE[crcs ^ _SEEDS[ids[rows]]] == words[begins + counts]])

    frames, senders = np.empty(len(rows), FRAME), at[rows] + 3 + 2 * v2[rows]
    frames["start"], frames["size"], frames["id"] = first + at[rows], sizes[rows], ids[rows]
    frames["system"], frames["component"] = octets[senders], octets[senders + 1]
    return frames


def _word_checksums(
    words: NDArray[np.uint16], begins: Indices, counts: Indices
) -> NDArray[np.uint16]:
    """Of so many words each. The longest come first, so those still running are one slice."""
    crcs = np.full(len(begins), 0xFFFF, np.uint16)
    for step, running in enumerate(np.searchsorted(-counts, -np.arange(counts.max(initial=0)))):
        crcs[:running] = _BY_WORD.take(crcs[:running] ^ words[2 * step :][begins[:running]])
    return crcs
