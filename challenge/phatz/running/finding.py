"""From what a user names, with `--command` and `--set`, to the codes to run."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from phatz.errors import Refusal, unknown
from phatz.running.codes import Code, find_code, reference_codes
from phatz.running.programs import Program

AnyCode = Code | Program
#: Values by name, or texts like `trees=50`.
Settings = Mapping[str, Any] | Sequence[str]
Found = TypeVar("Found", bound=AnyCode)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def find_codes(
    names: Sequence[str | Path] = (),
    commands: Sequence[str] = (),
    settings: Settings = (),
    find: Callable[[str | Path], Code] = find_code,
) -> list[AnyCode]:
    """The codes named, and one for each command; or with neither, all the reference codes."""
    commands = [commands] if isinstance(commands, str) else commands
    codes: list[AnyCode] = [find(name) for name in names or (() if commands else reference_codes())]
    codes += [Program.parse(command) for command in commands]
    if len({code.name for code in codes}) < len(codes):
        raise Refusal("Two of the codes have the same name, and their results would be confused. Rename one.")
    return with_settings(codes, settings)


def with_settings(codes: Sequence[Found], settings: Settings) -> list[Found]:
    """Each code gets those of the settings that it takes. One that none takes is refused."""
    given = _by_name(settings)
    if not given:
        return list(codes)
    known = [name for code in codes for name in code.defaults]
    if strange := given.keys() - set(known):
        name = min(strange)
        if not known:
            raise Refusal(
                f"There is no setting {name!r}: {' and '.join(code.name for code in codes[:3])} takes none. "
                "A code's settings are the keyword parameters of its train and estimate."
            )
        raise unknown("setting", name, dict.fromkeys(known))
    return [replace(code, settings=_values(code, given)) for code in codes]


def _by_name(settings: Settings) -> dict[str, Any]:
    if isinstance(settings, Mapping):
        return dict(settings)
    given = {}
    for item in [settings] if isinstance(settings, str) else settings:
        name, equals, text = (part.strip() for part in item.partition("="))
        if not equals or name in given:
            raise Refusal(f"--set {item}: give each setting once, as NAME=VALUE.")
        given[name] = text
    return given


def _values(code: AnyCode, given: Mapping[str, Any]) -> dict[str, Any]:
    values = {name: given[name] for name in code.defaults if name in given}
    if isinstance(code, Code):
        values = {name: _typed(name, value, code.defaults[name]) for name, value in values.items()}
    try:
        # Results and models record them as JSON, and a code must get the same values from a saved model.
        return dict(json.loads(json.dumps(values, default=lambda value: value.tolist())))
    except AttributeError as error:
        raise Refusal("A setting must be a number, text, True, False, None, or a list or dict of those.") from error


def _typed(name: str, value: Any, default: Any) -> Any:
    """Text as the kind of value that the default is."""
    if not isinstance(value, str) or isinstance(default, str):
        return value
    if value.lower() in ("none", "null"):
        return None
    if isinstance(default, bool):
        if value.lower() not in _TRUTHS:
            raise Refusal(f"--set {name}={value}: give true or false.")
        return _TRUTHS[value.lower()]
    if isinstance(default, list | tuple):
        return [_guessed(item.strip().strip("'\"")) for item in value.strip("[]()").split(",") if item.strip()]
    guess = _guessed(value)
    if isinstance(default, int | float) and not isinstance(guess, int | float):
        raise Refusal(f"--set {name}={value}: give a number, like its default of {default}.")
    if isinstance(default, int) and math.isfinite(guess) and guess == int(guess):
        return int(guess)
    return float(guess) if isinstance(default, float) else guess


def _guessed(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(text.lower(), text)
