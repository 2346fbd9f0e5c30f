"""Policy classes: which of the network's weights a search may move."""

import numpy as np

from flightctl.arrays import Array
from flightctl.control.network import Network, Unit
from hil.search.first_guess import NOTHING, Guess
from hil.simulator.layout import network_of, places_of, weights_of

PUBLISHED = Unit._fields[:9]  # Up to `linear`.
# By stick and demand: from the tail to the cyclics, and from the collective to the tail.
PUBLISHED_LINKS = np.array([[0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 1, 0]])
PAPER_Z_DELAY_SPREAD_S = 2.0
PAPER_LEASH_M = 5.0  # It has no feed-forward, so it keeps up only by trailing.


def as_published(full: Guess) -> Guess:
    """The network of Ng, Kim, Jordan and Sastry alone: no memory, rates or feed-forward."""

    def units(network: Network, **others: float) -> list[Unit]:
        kept = [{name: getattr(unit, name) for name in PUBLISHED} for unit in network.units]
        kept[3]["speed"] = 0.0  # The tail sees only the heading error.
        return [
            NOTHING._replace(**one, **others, reach=unit.reach)
            for one, unit in zip(kept, network.units, strict=True)
        ]

    network, spreads = full.network, full.spreads
    own = np.array(spreads.mixer) == 0
    # It damps the aircraft's own speed, not its speed relative to the setpoint.
    start = [unit._replace(velocity=-unit.speed) for unit in units(network, authority=10.0)]
    guidance = network.guidance._replace(slack_m=PAPER_LEASH_M)
    return full._replace(
        network=network_of(
            start,
            np.where(own | (PUBLISHED_LINKS > 0), network.mixer, 0),
            (PAPER_LEASH_M, *guidance),
        ),
        spreads=network_of(
            units(spreads), PUBLISHED_LINKS * spreads.mixer, (0.0, PAPER_Z_DELAY_SPREAD_S, 0.0)
        ),
        published=True,
    )


def directions_of(guess: Guess) -> Array:
    """One row for each weight that the search moves: how far a unit step moves the network."""
    spreads = weights_of(guess.spreads)
    directions = np.diag(spreads)
    if guess.published:
        directions[:, places_of("velocity")] = -directions[:, places_of("speed")]
    moved: Array = directions[spreads > 0]
    return moved
