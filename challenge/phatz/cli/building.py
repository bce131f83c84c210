"""The commands that make a challenge."""

from pathlib import Path
from typing import Annotated, Any

import phatz
from phatz.cli import options
from phatz.cli.application import command
from phatz.cli.options import argument, option
from phatz.cli.output import say
from phatz.cli.reading import with_reading_options


@command("phatz build phat0 my-challenge", "phatz build my-survey.toml practice --seed 1 --test 2000")
def build(
    spec: Annotated[str, argument("A bundled challenge, or a spec.", "NAME|SPEC.toml")],
    folder: Annotated[str, argument("A new folder.", "DIR")],
    seed: options.Seed = None,
    test: Annotated[int | None, option("Objects in the test set.", "N")] = None,
    train: Annotated[int | None, option("Objects in the training set.", "N")] = None,
) -> None:
    """Make a challenge."""
    _built(phatz.build(spec, folder, seed=seed, test=test, train=train))


@command("phatz import survey.fits my-challenge --redshift z_spec --unit nJy --train 0.3", name="import")
@with_reading_options
def import_catalogue(
    catalogue: Annotated[str, argument("A file, a folder or a quoted glob.", "CATALOGUE")],
    folder: Annotated[str, argument("A new folder.", "DIR")],
    train: Annotated[str, option("The share to train on, 0.5 by default; or a catalogue.", "FRACTION|FILE")] = "0.5",
    keep: Annotated[list[str] | None, option("Another column to publish. May be repeated.", "COL")] = None,
    where: Annotated[str | None, option("Keep the rows that pass this cut.", "EXPR")] = None,
    seed: options.Seed = None,
    **reading: Any,
) -> None:
    """Make a challenge from your own catalogue."""
    _built(phatz.import_catalogue(catalogue, folder, train=train, keep=keep or (), where=where, seed=seed, **reading))
    spec = Path(folder, "private", "spec.toml")
    say(f"For tracks, subsamples or weights, edit a copy of {spec} and `phatz build` it.")


def _built(folder: Path) -> None:
    say(f"Publish {folder / 'public'}, and keep {folder / 'private'} to yourself.")
