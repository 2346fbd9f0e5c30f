"""The Python API, which `flightctl` itself offers: logs as NumPy arrays, models and policies."""

from functools import cached_property
from os import PathLike
from pathlib import Path

from flightctl.control.policy import Policy, read_policy
from flightctl.errors import InputError as InputError
from flightctl.logs.export.csv import flight_table
from flightctl.logs.formats.log import Table
from flightctl.logs.overview import read_overview
from flightctl.model.file import Model, read_model
from flightctl.settings import read_settings

Name = str | PathLike[str]


class FlightLog:
    def __init__(self, path: Name, config: Name | None = None) -> None:
        settings = read_settings(Path(config) if config else None)
        self._overview = read_overview(Path(path), settings)
        self.messages = self._overview.log  # A table of arrays for each name.
        self.texts, self.lacks = self._overview.texts, self._overview.lacks
        self.damage = self.messages.damage()

    @cached_property
    def flight(self) -> Table:
        """The columns that `export` writes, alike for every format."""
        return flight_table(self._overview)


def open_log(path: Name, config: Name | None = None) -> FlightLog:
    """A tlog, DataFlash, ULog or CSV file. `config` is the file that commands take as --config."""
    return FlightLog(path, config)


def load_model(path: Name) -> Model:
    return read_model(Path(path))


def load_policy(path: Name) -> Policy:
    return read_policy(Path(path))
