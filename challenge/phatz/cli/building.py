"""The commands that make a challenge."""

from pathlib import Path
from typing import Annotated, Any

import phatz
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say
from phatz.cli.reading import reads_catalogues

Seed = Annotated[int | None, option("Build the same challenge every time, for practice. It is not blind.", "N")]


@command("phatz build phat0 my-challenge", "phatz build my-survey.toml practice --seed 1 --test 2000")
def build(
    spec: Annotated[str, argument("A name from `phatz list challenges`, or a spec's file.", "NAME|SPEC.toml")],
    folder: Annotated[str, argument("A new folder.", "DIR")],
    seed: Seed = None,
    test: Annotated[int | None, option("The number of objects in the test set.", "N")] = None,
    train: Annotated[int | None, option("The number of objects in the training set.", "N")] = None,
) -> None:
    """Make a challenge from a spec."""
    _say_built(phatz.build(spec, folder, seed=seed, test=test, train=train))


@command("phatz import survey.fits my-challenge --redshift z_spec --unit nJy --train 0.3", name="import")
@reads_catalogues()
def import_catalogue(
    catalogue: Annotated[str, argument("A file, a folder or a quoted glob.", "CATALOGUE")],
    folder: Annotated[str, argument("A new folder.", "DIR")],
    train: Annotated[
        str, option("The share of the rows to train on, 0.5 by default; or a catalogue to train on.", "FRACTION|FILE")
    ] = "0.5",
    keep: Annotated[list[str] | None, option("Another column to publish. May be repeated.", "COL")] = None,
    where: Annotated[str | None, option("Keep the rows that pass this cut.", "EXPR")] = None,
    seed: Seed = None,
    **reading: Any,
) -> None:
    """Make a challenge from your own catalogue."""
    built = phatz.import_catalogue(catalogue, folder, train=train, keep=keep or (), where=where, seed=seed, **reading)
    _say_built(built)
    spec = Path(folder, "private", "spec.toml")
    say(f"For tracks, subsamples or weights, edit a copy of {spec} and `phatz build` it.")


def _say_built(folder: Path) -> None:
    say(f"Publish {folder / 'public'}, and keep {folder / 'private'} to yourself.")
