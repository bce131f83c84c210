"""A code in any language: a command that reads a training file and a test file, and writes a result."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from phatz.arrays import Ids
from phatz.catalogues.photometry import Photometry
from phatz.errors import Refusal, listing
from phatz.estimation.contract import Training
from phatz.files import user_path
from phatz.public import write_catalogue
from phatz.results.read import Predictions, Result
from phatz.results.write import ResultRows
from phatz.tables.ids import IdIndex
from phatz.tables.write import FORMATS

#: `{name}`, or `{name.format}` for a file that is not to be CSV.
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)(\.\w+)?\}")
_TABLES = ("train", "test", "out")
_OURS = (*_TABLES, "filters", "seed")
_SHELL_WORDS = frozenset({"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"})
#: Of what a program that failed had printed.
_LAST_LINES = 30


@dataclass(frozen=True)
class Program:
    name: str
    #: The command's words, with their placeholders.
    words: tuple[str, ...]
    #: Values for the placeholders that are not phatz's own.
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_reference = False

    @classmethod
    def parse(cls, command: str) -> "Program":
        """It is named after the first script among its arguments, or else after the program."""
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise Refusal(f"--command {command!r} cannot be split into words: {error}. Correct its quotes.") from error
        if shell := _SHELL_WORDS.intersection(words):
            raise Refusal(f"--command is run with no shell, so {listing(shell)} would not work. Put it in a script.")
        scripts = [word for word in words[1:] if _is_file(word)]
        program = cls(Path((scripts or words or [""])[0]).stem, tuple(words))
        if not {"test", "out"} <= program._placeholders:
            raise Refusal("--command must have {test} and {out}. Write it like: 'julia pz.jl {train} {test} {out}'")
        return program

    @property
    def _placeholders(self) -> set[str]:
        return {match[1] for word in self.words for match in _PLACEHOLDER.finditer(word)}

    @property
    def files(self) -> list[Path]:
        return [user_path(word) for word in self.words if _is_file(word)]

    @property
    def needs(self) -> set[str]:
        return {need for key, need in (("train", "training"), ("filters", "filters")) if key in self._placeholders}

    @property
    def defaults(self) -> dict[str, Any]:
        """Its settings. None has a default."""
        return dict.fromkeys(sorted(self._placeholders.difference(_OURS)))

    def estimate(self, data: Training, chunks: Iterable[Photometry]) -> Iterator[ResultRows]:
        """Run it once on all the objects, and give the rows that it wrote, in its own order."""
        with tempfile.TemporaryDirectory(prefix="phatz-") as scratch:
            paths = self._paths(Path(scratch))
            words = self._filled({**self.settings, **paths, "seed": data.seed})
            ids = _write_inputs(paths, data, chunks)
            self._run(words, Path(scratch) / "messages")
            if not paths["out"].exists():
                raise Refusal(f"The code {self.name} ended without writing {{out}}. Make it write its result there.")
            index = IdIndex(ids)
            try:
                for chunk in Result(paths["out"], label=f"The output of {self.name}").chunks():
                    rows = index.locate(chunk.ids)
                    if (rows < 0).any():
                        raise Refusal(f"It has ids that {{test}} does not, such as {listing(chunk.ids[rows < 0], 3)}.")
                    yield replace(_as_rows(chunk.load(), data), ids=ids[rows])
            except Refusal as refusal:
                cause = str(refusal).replace(str(paths["out"]), "{out}")
                raise Refusal(f"The code {self.name} wrote a result that cannot be used. {cause}") from refusal

    def _paths(self, folder: Path) -> dict[str, Path]:
        paths = {"filters": folder / "filters"} if "filters" in self._placeholders else {}
        for match in _PLACEHOLDER.finditer(" ".join(self.words)):
            if match[1] in _TABLES:
                path = folder / (match[1] + (match[2] or ".csv"))
                if path.suffix not in FORMATS or paths.setdefault(match[1], path) != path:
                    raise Refusal(f"--command has {match[0]}. Give each file one format of: {listing(FORMATS)}.")
        return paths

    def _filled(self, values: Mapping[str, Any]) -> list[str]:
        if unfilled := self._placeholders - values.keys():
            name = min(unfilled)
            raise Refusal(f"--command has {{{name}}}, which has no value. Give it one with --set {name}=VALUE.")
        words = (str(user_path(word)) if word.startswith("~") else word for word in self.words)
        return [_PLACEHOLDER.sub(lambda match: str(values[match[1]]), word) for word in words]

    def _run(self, words: list[str], log: Path) -> None:
        with log.open("w+", encoding="utf-8", errors="replace") as messages:
            try:
                status = subprocess.call(words, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages)
            except OSError as error:
                raise Refusal(f"The program {words[0]} cannot be run: {error.strerror}. Check its path.") from error
            if status:
                messages.seek(0)
                lines = messages.read().strip().splitlines()[-_LAST_LINES:]
                last = f": {lines[-1][:200]}" if lines else "."
                refusal = Refusal(f"The code {self.name} ended with status {status}{last}")
                if len(lines) > 1:
                    refusal.add_note("\n".join([f"The last lines that {self.name} printed:", *lines]))
                raise refusal


def _is_file(word: str) -> bool:
    try:
        return user_path(word).is_file()
    except OSError:
        # A script given inline is too long to be a file's name.
        return False


def _write_inputs(paths: Mapping[str, Path], data: Training, chunks: Iterable[Photometry]) -> Ids:
    """Gives the ids of the objects to estimate."""
    if "train" in paths:
        columns = {**data.photometry.columns, "redshift": data.redshift, "weight": data.weight}
        write_catalogue(paths["train"], [replace(data.photometry, columns=columns)], list(columns))
    if "filters" in paths:
        paths["filters"].mkdir()
        for band, curve in zip(data.photometry.bands, data.filters, strict=True):
            np.savetxt(paths["filters"] / f"{band}.dat", np.c_[curve.wavelength, curve.per_photon], "%.8g")
    chunks = iter(chunks)
    first = next(chunks)
    ids = []

    def noted() -> Iterator[Photometry]:
        for chunk in chain([first], chunks):
            ids.append(chunk.ids)
            yield chunk

    write_catalogue(paths["test"], noted(), list(first.columns))
    return np.concatenate(ids)


def _as_rows(predictions: Predictions, data: Training) -> ResultRows:
    """PDFs keep a grid that all the objects share, and are otherwise put on the challenge's."""
    pdfs = predictions.pdfs
    if pdfs is None:
        return ResultRows(predictions.ids, {"z_phot": predictions.z})
    values = pdfs.y if pdfs.shared else pdfs.on_grid(data.grid)
    grid = pdfs.x[0] if pdfs.shared else data.grid
    return ResultRows(predictions.ids, {"z_phot": predictions.z}, values.astype(np.float32), grid)
