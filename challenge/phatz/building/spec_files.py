"""Finding a spec and loading it: `extends`, presets, and messages that name the faulty key."""

import re
import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from phatz.building.spec import Spec
from phatz.building.spec_keys import Section
from phatz.content import bundled
from phatz.errors import Refusal, reading, unknown
from phatz.files import user_path

_PLAINER = {
    "string_pattern_mismatch": "use up to 40 letters, digits and underscores",
    "model_type": "this must be a table of keys, like [noise] or population.preset = 'sky'",
    "missing": "this key is needed",
}


def bundled_specs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("datasets").glob("*.toml"), key=lambda path: path.stem)}


def find_spec(name: str | Path) -> Path:
    path = bundled_specs().get(str(name), user_path(name))
    if path.is_file():
        return path
    if path.suffix == ".toml":
        raise Refusal(f"{name} does not exist. Check the path.")
    raise unknown("challenge", str(name), bundled_specs())


def load_spec(path: Path, test: int | None = None, train: int | None = None) -> Spec:
    """`test` and `train` replace the spec's sizes."""
    fields: dict[str, Any] = {"name": spec_name(path)} | _fields(path)
    for part, size in (("test", test), ("train", train)):
        if size is not None and isinstance(fields.setdefault(part, {}), dict):
            fields[part]["size"] = size
            _drop_track_sizes(fields.get("tracks"), part)
    return parse_spec(fields, str(path))


def _drop_track_sizes(tracks: Any, part: str) -> None:
    for track in tracks.values() if isinstance(tracks, dict) else ():
        if isinstance(track, dict) and isinstance(track.get(part), dict):
            track[part].pop("size", None)


def spec_name(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", path.stem).strip("-._")[:40] or "challenge"


def _fields(path: Path) -> dict[str, Any]:
    """`extends` names a bundled spec whose keys are the defaults."""
    with reading(path, "TOML"):
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    if (base := fields.pop("extends", None)) is None:
        return fields
    if str(base) not in bundled_specs():
        raise Refusal(f"{path}: extends: {unknown('challenge', str(base), bundled_specs())}")
    defaults = _fields(bundled_specs()[base])
    if isinstance(own := fields.get("population"), dict) and own.get("preset", "sky") != "sky":
        # Only the sky population has a universe to inherit.
        defaults.get("population", {}).pop("universe", None)
    return _merged(defaults, fields)


def parse_spec(fields: dict[str, Any], source: str) -> Spec:
    if isinstance(population := fields.get("population"), dict) and "preset" in population:
        presets = {path.stem: path for path in (bundled("datasets") / "populations").glob("*.toml")}
        if str(population["preset"]) not in presets:
            raise Refusal(f"{source}: population.preset: {unknown('preset', str(population['preset']), presets)}")
        preset = tomllib.loads(presets[population["preset"]].read_text("utf-8"))
        fields = fields | {"population": _merged(preset, {k: v for k, v in population.items() if k != "preset"})}
    try:
        return Spec.model_validate(fields)
    except Refusal as error:
        raise Refusal(f"{source}: {error}") from error
    except ValidationError as error:
        # A misspelt key also shows as a missing one, which is the less useful message.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        key = ".".join(map(str, first["loc"])).removesuffix(".[key]")
        if first["type"] == "extra_forbidden":
            raise Refusal(
                f"{source}: {key}: {unknown('key', str(first['loc'][-1]), _keys_beside(first['loc']))}"
            ) from error
        cause = first["msg"].removeprefix("Value error, ")
        cause = _PLAINER.get(first["type"], cause)
        given = f" (it is {first['input']!r})" if key and not isinstance(first["input"], dict) else ""
        raise Refusal(f"{source}: {key + ': ' if key else ''}{cause}{given}.") from error


def section_of(annotation: Any) -> type[Section] | None:
    """The section that a key holds, alone or by name."""
    inner = [annotation, *get_args(annotation)]
    return next(
        (kind for kind in inner if isinstance(kind, type) and not get_args(kind) and issubclass(kind, Section)), None
    )


def _keys_beside(location: tuple[int | str, ...]) -> list[str]:
    section: type[Section] = Spec
    for step in map(str, location[:-1]):
        if step in section.model_fields:
            section = section_of(section.model_fields[step].annotation) or section
    return list(section.model_fields)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, except a type's `mix`, which is one value."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables and key != "mix" else value
    return merged
