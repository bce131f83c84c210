"""A new challenge folder: its data, and an empty ledger."""

from pathlib import Path

from phatz.building.build import build_data
from phatz.building.ingredients import Ingredients
from phatz.errors import Refusal
from phatz.files import is_vacant, whole
from phatz.hosting.ledger import create_ledger


def build_challenge(ingredients: Ingredients, folder: Path, seed: int | None) -> None:
    """The folder appears whole or not at all. With a `seed` the challenge is not blind."""
    if not is_vacant(folder):
        raise Refusal(f"{folder} already exists, and a challenge is never overwritten. Name a new folder.")
    with whole(folder) as draft:
        manifest = build_data(ingredients, draft, seed)
        create_ledger(draft / "private", manifest.rules)
