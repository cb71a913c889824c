"""Tests the contracts in files and folders. Those with one server share a connection, and none stops another."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from downwind.contracts import ENDINGS, WAIVERS, YAML
from downwind.contracts.model import Contract
from downwind.contracts.waivers import read_waivers
from downwind.engines.choose import open_engine
from downwind.engines.table import Engine
from downwind.estate.classes import Classes
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.findings import Report, in_order
from downwind.model.place import BlindSpot, Place
from downwind.model.text import plural
from downwind.quality import run, servers
from downwind.quality.dbt_profiles import located
from downwind.quality.loading import load_contract
from downwind.quality.run import DataSelection, Result
from downwind.repo.config import config_at
from downwind.repo.files import read_file
from downwind.repo.storage import root_of
from downwind.store import runs
from downwind.store.database import Store


@dataclass(frozen=True, slots=True)
class Lookups:
    """Questions for the graph. Each is asked only where its answer matters."""

    #: The contract with the classes that reach it from upstream.
    inherit: Callable[[Contract], Contract]
    #: Its name for each asset's id. A waiver may be for a dbt model, whose id has no schema.
    bind: Callable[[Contract], dict[str, str]]
    #: For each of its objects, the names of the tables that it is copied to.
    copies: Callable[[Contract], dict[str, list[str]]]


class Tested(NamedTuple):
    report: Report
    results: list[Result]
    notes: list[str]
    #: Each contract that could not be tested, with the reason.
    errors: list[BlindSpot]


def test_files(
    paths: Sequence[str | Path], source: DataSelection, directory: str | Path, graph: Lookups, *, strict: bool
) -> Tested:
    """Where the only path is a file, what stops its test is raised."""
    here, root = Path(directory).resolve(), root_of(directory)
    files = list(dict.fromkeys(file for path in paths for file in _contracts_in((here / path).resolve())))
    is_one = len(paths) == 1 and not (here / paths[0]).is_dir()
    source = dataclasses.replace(source, shared=len(files) > 1 and source.data is not None)
    settings = config_at(root)
    classes = Classes(settings) if settings.classification.retention else None
    waivers = read_waivers(read_file(root / WAIVERS)) if (root / WAIVERS).is_file() else []
    results: list[Result] = []
    errors: list[BlindSpot] = []
    notes: list[str] = []

    def test(file: Path) -> None:
        contract, said = load_contract(file, root)
        if not is_one and contract.retired:
            notes.append(f"{contract.path} is retired, and is skipped")
            return
        contract, own = graph.inherit(contract) if classes else contract, waivers
        bare = {one.asset_name.rpartition(".")[2].lower() for one in contract.schema if "." in one.asset_name}
        if any(one.asset.partition(":")[2].lower() in bare for one in waivers):
            names = graph.bind(contract)
            own = [dataclasses.replace(one, asset=names.get(one.asset, one.asset)) for one in waivers]
        engine = engines.open(contract, file)
        copies = graph.copies(contract) if (settings.copies or settings.repos) and not engine.single else {}
        results.append(run.test_on(engine, contract, source, own, strict=strict, classes=classes, copies=copies))
        notes.extend((*said, *results[-1].notes))

    with closing(Engines(source, here, root)) as engines:
        for file in files:
            try:
                test(file)
            except DownwindError as error:
                if is_one:
                    raise
                name = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
                errors.append(BlindSpot(Place(root.name, name, 1), f"it could not be tested: {str(error).rstrip('.')}"))
        notes += engines.notes()
    return Tested(
        results[0].report if is_one else _together(results, errors), results, list(dict.fromkeys(notes)), errors
    )


def record(store: Store, tested: Tested) -> None:
    with store.write(runs.RUNS):
        for one in (one for result in tested.results for one in result.runs):
            runs.record(store, one)


def _contracts_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = []
    for top, folders, names in os.walk(path):
        folders[:] = [one for one in folders if not one.startswith(".") and one not in ("node_modules", "dbt_packages")]
        found += [file for name in names if _is_contract(file := Path(top, name))]
    if not found:
        raise DownwindError(f"{path} holds no contract. Give a folder with files such as orders{ENDINGS[0]}.")
    return sorted(found)


def _is_contract(file: Path) -> bool:
    if file.name.endswith(ENDINGS) or not file.name.endswith(YAML):
        return file.name.endswith(ENDINGS)
    from downwind.sources.contracts.files import says_it_is_a_contract

    return says_it_is_a_contract(read_file(file))


def _together(results: list[Result], errors: list[BlindSpot]) -> Report:
    spots = (*errors, *(spot for one in results for spot in one.report.blind_spots))
    blocking = (*errors, *(spot for one in results for spot in one.report.blocking_blind_spots))
    count = f"{len(results):,} of " * bool(errors) + plural(len(results) + len(errors), "contract")
    subject = run.subject([it for one in results for it in one.runs], count)
    return Report(
        in_order([it for one in results for it in one.report.findings]), spots, spots, blocking, subject=subject
    )


class Engines:
    """A login that has failed is not tried again, since that may lock its account."""

    def __init__(self, source: DataSelection, here: Path, root: Path) -> None:
        self._source, self._here, self._root = source, here, root
        self._opened: dict[tuple[object, ...], Engine | DownwindError] = {}
        self._notes: list[str] = []

    def open(self, contract: Contract, file: Path) -> Engine:
        source, server = self._source, self._server(contract)
        data, folders = source.data, [self._here, file.parent, self._root]
        if data is None:
            data = servers.location_of(server, list(map(str, folders)), on_spark=source.spark is not None)
        settings = servers.filled_in(server)
        # Which files may be read depends on the contract that names them.
        guarded = file if source.data is None and data and "://" not in data else None
        for other in [one for one in self._opened if one[1] not in (None, guarded)]:
            if isinstance(done := self._opened.pop(other), Engine):
                self._notes += done.closing_notes()
                done.close()
        key = (data if source.data is None else "", guarded, *sorted((settings | {"server": ""}).items()))
        known = self._opened.get(key)
        if known is None or (isinstance(known, Engine) and known.confined):
            try:
                data, more = located(data, folders)
                admit = servers.guard(file if source.data is None else None)
                self._opened[key] = open_engine(
                    data, str(self._here), settings | more, spark=source.spark, limits=source.limits, admit=admit
                )
            except DownwindError as error:
                self._opened[key] = error
            self._follow(known, self._opened[key])
        if isinstance(found := self._opened[key], DownwindError):
            raise found
        return found

    def _follow(self, old: Engine | None, new: Engine | DownwindError) -> None:
        if old:
            old.close()
            if isinstance(new, Engine):
                new.taken |= old.taken

    def _server(self, contract: Contract) -> servers.Server:
        source, known = self._source, {str(one.get("server")): one for one in contract.servers}
        if source.server and source.server not in known:
            advice = did_you_mean(source.server, known) or f" It has {', '.join(known) or 'none'}."
            raise DownwindError(f"The contract has no server `{source.server}`.{advice}")
        if source.server or source.data is not None or (source.spark is not None and not known):
            return known.get(source.server or "", {})
        if len(known) != 1:
            choices = f", or `--server` with one of {', '.join(known)}" if known else ""
            raise DownwindError(f"Say where the data is: `--data` with a path or a URL{choices}.")
        return next(iter(known.values()))

    def _engines(self) -> list[Engine]:
        return [one for one in self._opened.values() if isinstance(one, Engine)]

    def notes(self) -> list[str]:
        return self._notes + [note for one in self._engines() for note in one.closing_notes()]

    def close(self) -> None:
        for one in self._engines():
            one.close()
