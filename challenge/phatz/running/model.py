"""A trained code, and its file.

The file is a ZIP archive of JSON and `.npy` arrays. `model.json` and `training/` say all that the code was given, and
are the model. `state.json` and `state/` only save the time of training: they are used if the code, phatz and the
libraries that they depend on are unchanged, and otherwise the code is trained again.
"""

import importlib
import json
import logging
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from phatz import __version__
from phatz.arrays import Array
from phatz.content import source_digest
from phatz.errors import Refusal, check_format, reading
from phatz.estimation.contract import Training
from phatz.files import refuse_overwriting, user_path, whole
from phatz.running import states, stored_training
from phatz.running.codes import Code, Trained, find_code, reference_codes
from phatz.running.jobs import train_with_bar
from phatz.running.recognition import HEADER

FORMAT_VERSION = 1
STATE = "state.json"
_LIBRARIES = ("scipy", "sklearn")
log = logging.getLogger("phatz")


@dataclass(frozen=True, repr=False)
class Model:
    """A code, trained on a training set. `phatz.train` makes one, and `phatz.apply` takes it."""

    trained: Trained
    training: Training
    #: The --ebv that the training set was corrected by, if it was.
    ebv: str | None = None

    @property
    def name(self) -> str:
        return self.trained.code.name

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.trained.code.settings

    def __repr__(self) -> str:
        bands = ", ".join(self.training.photometry.bands)
        return f"<Model: {self.name}, trained on {len(self.training):,} objects in {bands}>"

    def save(self, path: str | Path) -> Path:
        """Write it to a file, which holds the training set and no code, and return the path."""
        path = user_path(path)
        code = self.trained.code
        refuse_overwriting(path, code.files)
        fields, arrays = stored_training.pack(self.training)
        is_bundled = code.is_reference and code.name in reference_codes()
        header = {
            "format_version": FORMAT_VERSION,
            "phatz": __version__,
            "code": {"name": code.name, "file": None if is_bundled else code.path.name},
            "settings": code.settings,
            "ebv": self.ebv,
            "training": fields,
        }
        members: dict[str, Any] = {HEADER: header, **{f"training/{name}.npy": each for name, each in arrays.items()}}
        with whole(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, content in {**members, **self._state_members()}.items():
                # A bare ZipInfo has no date, so that the same model is the same bytes.
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    if isinstance(content, np.ndarray):
                        np.lib.format.write_array(member, content, allow_pickle=False)
                    else:
                        member.write(json.dumps(content, indent=1 if name == HEADER else None).encode())
        return path

    def _state_members(self) -> dict[str, Any]:
        code = self.trained.code
        encoder = states.Encoder(code)
        try:
            tree = encoder.encode(self.trained.state)
        except (states.UnsavableError, RecursionError) as error:
            what = error if isinstance(error, states.UnsavableError) else "an object that holds itself"
            log.info(
                f"The state of {code.name} holds {what}, which cannot be saved as data. The model works, but it is "
                "trained again each time it is opened. docs/add-a-code.md says what can be saved."
            )
            return {}
        made_by = {"phatz": source_digest(), "code": code.digest}
        made_by.update((library, _version(library)) for library in sorted(encoder.libraries))
        arrays = {f"state/{index}.npy": array for index, array in enumerate(encoder.arrays)}
        return {STATE: {"made_by": made_by, "tree": tree}, **arrays}


class ModelFile:
    """A model's file. Opening it reads the training set, and neither loads nor runs any code."""

    def __init__(self, path: str | Path) -> None:
        self.path = user_path(path, "A model")
        with self._opened() as archive:
            header = json.loads(archive.read(HEADER))
            check_format(header["format_version"], FORMAT_VERSION, self.path)
            self.training = stored_training.unpack(header["training"], partial(_array, archive, "training"))
            self.ebv = None if header["ebv"] is None else str(header["ebv"])
            self.name = str(header["code"]["name"])
            self._file = header["code"]["file"]
            self.settings = dict(header["settings"])

    def code(self, own: str | Path | None) -> Code:
        """The reference code that the file names, or the user's `own`. A path in the file is never followed."""
        if own is not None and self._file is None:
            raise Refusal(f"{self.path} is a model of the reference code {self.name}. Leave out --code.")
        if own is None and self._file is not None:
            raise Refusal(
                f"{self.path} is a model of the code {self.name}, and a model's file holds no code. "
                f"Name it by its path, like: --code {self._file}"
            )
        if own is None and self.name not in reference_codes():
            raise Refusal(f"{self.path} is a model of {self.name!r}, a code that this phatz lacks. Upgrade phatz.")
        code = find_code(self.name if own is None else own)
        retrain = f"To train it on the same objects: phatz train {own or self.name} {self.path} --out NEW"
        if code.name != self.name:
            raise Refusal(f"{self.path} is a model of the code {self.name}, not of {code.name}. {retrain}")
        if gone := self.settings.keys() - code.defaults.keys():
            raise Refusal(f"{self.path} has the setting {min(gone)!r}, which {code.name} no longer takes. {retrain}")
        return replace(code, settings=self.settings)

    def model(self, code: Code) -> Model:
        """With the state that was saved, or else with the code trained again."""
        code.module()
        with self._opened() as archive:
            saved = json.loads(archive.read(STATE)) if STATE in archive.namelist() else None
            reason = _staleness(saved["made_by"], code) if saved else "its state could not be saved"
            if saved and not reason:
                state = states.decode(saved["tree"], cache(partial(_array, archive, "state")), code)
                return Model(Trained(code, state), self.training, self.ebv)
        remedy = f"phatz train {self.name if self._file is None else code.path} {self.path} --out NEW"
        log.info(
            f"Training {code.name} again on the {len(self.training):,} objects in {self.path}, since {reason}."
            + (f" To do so only once: {remedy}" if saved else "")
        )
        return Model(train_with_bar(code, self.training), self.training, self.ebv)

    @contextmanager
    def _opened(self) -> Iterator[zipfile.ZipFile]:
        with reading(self.path, "a model from `phatz train`"), zipfile.ZipFile(self.path) as archive:
            # So that a small file cannot unpack to fill the memory.
            if sum(member.file_size for member in archive.infolist()) > self.path.stat().st_size:
                raise ValueError("its members are compressed")
            yield archive


def _array(archive: zipfile.ZipFile, folder: str, name: object) -> Array:
    with archive.open(f"{folder}/{name}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # A member's checksum is checked only at its end.
        if member.read(1):
            raise ValueError("an array is not of its stated size")
    return array


def _staleness(made_by: Mapping[str, str], code: Code) -> str | None:
    if made_by["phatz"] != source_digest():
        return "another version of phatz saved it"
    if made_by["code"] != code.digest:
        return "the code has changed"
    for library in _LIBRARIES:
        if library in made_by and made_by[library] != _version(library):
            return f"it was saved with another version of {library}"
    return None


def _version(library: str) -> str:
    return str(importlib.import_module(library).__version__)
