"""report."""

from argparse import Namespace

from flightctl.cli.terminal import emit
from flightctl.files import check_output, check_suffix, write_atomically
from flightctl.logs.overview import read_overview
from flightctl.model.file import read_model
from flightctl.report.html import report_page
from flightctl.report.review import Review, review_of
from flightctl.settings import read_settings


def report(arguments: Namespace) -> bool:
    paths = [*filter(None, (arguments.log, arguments.other))]
    check_output(arguments.output, *paths, arguments.model, arguments.config)
    check_suffix(arguments.output, ".html")
    settings = read_settings(arguments.config)
    model = arguments.model and read_model(arguments.model)
    reviews = [review_of(read_overview(path, settings, as_flown=True), model) for path in paths]
    write_atomically(arguments.output, report_page(*reviews).encode())
    first = reviews[0]
    facts = {
        "output": str(arguments.output),
        "verdict": str(first.verdict),
        "good": first.verdict.good,
        "stages": _stages(first),
        "lacks": first.overview.lacks,
        "damage": first.overview.log.damage(),
    }
    lines: list[str] = []
    for one in reviews:
        lines += [f"{one.name}:"] * (len(reviews) > 1)
        lines += [*one.verdict.sentences, *one.overview.log.damage(), *one.overview.lacks_in_words]
    emit(arguments, facts, *lines, f"Wrote {arguments.output}")
    return True


def _stages(review: Review) -> list[dict[str, object]]:
    return [
        {name: value for name, value in stage._asdict().items() if name != "ideal_ned_m"}
        for engagement in review.engagements
        for stage in engagement.stages
    ]
