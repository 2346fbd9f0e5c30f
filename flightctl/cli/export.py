"""export."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from flightctl.cli.terminal import emit
from flightctl.errors import InputError
from flightctl.files import check_output, check_suffix, write_atomically
from flightctl.logs.export.csv import flight_csv, flight_table, message_csv
from flightctl.logs.overview import read_overview
from flightctl.settings import read_settings


def export(arguments: Namespace) -> bool:
    output, name = arguments.output, arguments.message
    kind = check_suffix(output, ".csv") if name else check_suffix(output, ".csv", ".mcap")
    check_output(output, arguments.log, arguments.config)
    overview = read_overview(arguments.log, read_settings(arguments.config))
    log = overview.log
    if kind == ".mcap":
        from flightctl.logs.export.mcap import mcap_of

        data, rows, unit = mcap_of(overview), sum(log.counts.values()), "messages"
    elif name:
        found = _message_named(name, log, arguments.log)
        data, rows, unit = message_csv(log[found]), log.counts[found], "rows"
    else:
        table = flight_table(overview)
        data, rows, unit = flight_csv(table), len(table["time_s"]), "rows"
    write_atomically(output, data)
    lacks, damage = overview.lacks, log.damage()
    emit(
        arguments,
        {"output": str(output), "rows": rows, "lacks": lacks, "damage": damage},
        *damage,
        *overview.lacks_in_words,
        f"Wrote {rows:,} {unit} to {output}",
    )
    return True


def _message_named(name: str, names: Iterable[str], path: Path) -> str:
    """In any letter case, and without its sender if it has only one."""
    wanted, held = name.lower(), sorted(names)
    if name in held:
        return name
    alike = [one for one in held if one.lower() == wanted] or [
        one for one in held if one.lower().partition("@")[0] == wanted
    ]
    if len(alike) == 1:
        return alike[0]
    cause = f"several of its messages are {name}" if alike else f"it holds no message {name}"
    raise InputError(path, cause, f"Choose one of {', '.join(alike or held)}")
