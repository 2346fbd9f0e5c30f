"""The demo's flight: one engagement, in which an operator picks each figure in turn."""

from collections.abc import Iterator

from flightctl.control.policy import Policy
from flightctl.logs.recording import Entry, Recorder
from flightctl.paths.maneuver import maneuver_of
from flightctl.runtime.endpoint import Endpoint
from flightctl.runtime.setup import Setup, proved_figures
from flightctl.safety.events import Event
from flightctl.state import STEP_S
from hil.bench.lockstep import lockstep
from hil.bench.piloted import START_UNIX_S
from hil.bench.score import SETTLE_S
from hil.bench.trial import Trial
from hil.bench.world import World

HOVER_S, LAST_HOVER_S = 5.0, 5.0
PATIENCE = 1.05


def tour_log(world: World, policy: Policy) -> bytes:
    """Of the figures that the policy is proved for."""
    setup = Setup(policy, figures=proved_figures(policy))
    figures_s = sum(len(maneuver_of(plan).rows) * STEP_S for plan in setup.figures.values())
    trial = Trial(world, hover_s=HOVER_S + PATIENCE * figures_s + LAST_HOVER_S)

    def entries() -> Iterator[Entry]:
        waiting, due_s = [*setup.figures], None
        for number, call in enumerate(lockstep(trial, Endpoint(setup))):
            if Event.ENGAGED in call.events:
                due_s = call.now_s + (SETTLE_S + HOVER_S)
            elif Event.FIGURE_DONE in call.events:
                due_s = call.now_s
            if waiting and due_s is not None and call.now_s >= due_s:
                trial.choose(waiting.pop(0))
                due_s = None
            yield Entry(number, call)

    return Recorder(setup, START_UNIX_S).encode(entries())
