"""demo: from a piloted flight to a hover, three figures and their report, on the built-in R-50."""

from argparse import Namespace
from pathlib import Path

from flightctl.cli.learning import trained
from flightctl.cli.terminal import emit, metres, note
from flightctl.defaults import PILOTED_S
from flightctl.errors import InputError
from flightctl.files import write_atomically, write_stored
from flightctl.logs.overview import read_overview
from flightctl.logs.read import read_flight
from flightctl.paths.maneuver import FIGURES
from flightctl.report.html import report_page
from flightctl.report.review import review_of
from flightctl.settings import Settings

WRITTEN = "piloted.tlog", "model.json", "policy.json", "hover.html", "figures.tlog", "report.html"


def demo(arguments: Namespace) -> bool:
    from hil.aircraft.hangar import hangar_of
    from hil.aircraft.noise import LIGHT_GUSTS
    from hil.aircraft.r50 import Variant
    from hil.bench.child import started_fly
    from hil.bench.clocks import pseudo_terminal, real_time
    from hil.bench.drawing import draw_hovers
    from hil.bench.piloted import piloted_log
    from hil.bench.scenario import Scenario
    from hil.bench.score import SETTLE_S
    from hil.bench.trial import Trial
    from hil.bench.world import World
    from hil.identify.model import identify
    from hil.search.train import Options
    from hil.tour import tour_log

    out, hangar = _folder(arguments.out), hangar_of(Variant())
    note(f"1/4  A scripted pilot flies the simulated R-50 for {PILOTED_S:.0f} s.")
    write_atomically(
        out / "piloted.tlog", piloted_log(hangar, LIGHT_GUSTS, PILOTED_S, arguments.seed)
    )

    note("2/4  flightctl learns from that log alone.")
    model = identify([read_flight(out / "piloted.tlog", Settings())]).model
    write_stored(out / "model.json", model)
    policy = trained(model, Options(arguments.seed, arguments.evaluations))
    write_stored(out / "policy.json", policy)

    note(f"3/4  `flightctl fly` hovers it for {SETTLE_S + arguments.seconds:.0f} s, in real time.")
    ours, pilots = (
        Trial(
            World(hangar, LIGHT_GUSTS, arguments.seed + 1),
            hover_s=arguments.seconds,
            by_pilot=by_pilot,
        )
        for by_pilot in (False, True)
    )
    with (
        pseudo_terminal() as (port, name),
        started_fly(name, policy, Scenario(), "hover", out / "flight.tlog", shown=True) as fly,
    ):
        real_time(ours, port, lambda: bool(fly.gave_up))
    while not pilots.over:
        pilots.step(b"")

    flown, by_hand = ours.result(), pilots.result()
    results = {"flightctl": flown, "scripted pilot": by_hand}
    write_atomically(out / "hover.html", draw_hovers(results, flown.held).encode())

    note("4/4  The same flight core flies the three figures, on a simulated clock.")
    log = tour_log(World(hangar, LIGHT_GUSTS, arguments.seed + 2), policy)
    write_atomically(out / "figures.tlog", log)
    review = review_of(read_overview(out / "figures.tlog", Settings(), as_flown=True))
    write_atomically(out / "report.html", report_page(review).encode())
    stages = (stage for one in review.engagements for stage in one.stages if stage.finished)
    errors_m = {stage.name: stage.error_m for stage in stages}
    figures_m = {name: errors_m.get(name) for name in FIGURES}
    emit(
        arguments,
        {
            "held": flown.held,
            "error_m": flown.error_m,
            "pilot_error_m": by_hand.error_m,
            "drawing": str(out / "hover.html"),
            "figures_error_m": figures_m,
            "report": str(out / "report.html"),
        },
        "Hover error in light gusts (RMS, by the simulator's truth)",
        *(f"  {name:15} {metres(result.error_m)}" for name, result in results.items()),
        *([] if flown.held else ["flightctl did not hold the aircraft throughout."]),
        f"Both are drawn in {out / 'hover.html'}",
        "Distance from each figure's ideal path (RMS, by the aircraft's own estimate)",
        *(f"  {name:15} {metres(error_m)}" for name, error_m in figures_m.items()),
        *([] if review.verdict.good else review.verdict.sentences),
        f"Open the report: {out / 'report.html'}",
    )
    return flown.held and None not in figures_m.values()


def _folder(out: Path) -> Path:
    """A folder that is new, empty or an earlier demo's: the names that we write are common ones."""
    marker = out / ".flightctl-demo"
    try:
        out.mkdir(parents=True, exist_ok=True)
        taken = [name for name in WRITTEN if (out / name).exists()]
        if taken and not marker.exists():
            raise InputError(out / taken[0], "the demo would replace this", "Choose another --out")
        marker.touch()
    except OSError as error:
        raise InputError(
            out, f"cannot write there ({error.strerror})", "Choose another --out"
        ) from None
    return out
