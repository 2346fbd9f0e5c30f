"""export."""

from argparse import Namespace

from flightctl.cli.terminal import emit
from flightctl.errors import InputError
from flightctl.files import check_output, write_atomically
from flightctl.logs.csv_export import flight_csv, flight_table, message_csv
from flightctl.logs.overview import overview_of
from flightctl.logs.read import read_log
from flightctl.logs.suitability import listed
from flightctl.settings import read_settings


def export(arguments: Namespace) -> bool:
    output, name = arguments.output, arguments.message
    kind = output.suffix.lower()
    if kind not in (".csv", ".mcap") or (name and kind != ".csv"):
        remedy = "Name it FILE.csv" + ("" if name else " or FILE.mcap")
        raise InputError(output, "its suffix names no format that this can be exported in", remedy)
    check_output(output, arguments.log, arguments.config)
    settings = read_settings(arguments.config)
    overview = overview_of(log := read_log(arguments.log, settings), settings)
    if kind == ".mcap":
        from flightctl.logs.mcap_export import mcap_of

        data, rows, unit = mcap_of(overview), sum(log.counts.values()), "messages"
    elif name:
        found = next((one for one in log if name in (one, one.lower(), one.upper())), None)
        if not found:
            remedy = f"Choose one of {', '.join(sorted(log))}"
            raise InputError(arguments.log, f"it holds no message {name}", remedy)
        data, rows, unit = b"".join(message_csv(log[found])), log.counts[found], "rows"
    else:
        table = flight_table(overview)
        data, rows, unit = b"".join(flight_csv(table)), len(table["time_s"]), "rows"
    write_atomically(output, data)
    lacks, damage = overview.lacks, log.damage()
    emit(
        arguments,
        {"output": str(output), "rows": rows, "lacks": lacks, "damage": damage},
        *damage,
        *([f"The log holds no {listed(lacks, 'or')}."] if lacks else []),
        f"Wrote {rows:,} {unit} to {output}",
    )
    return True
