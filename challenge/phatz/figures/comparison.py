"""What a figure of several entries is drawn from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from phatz.figures.layout import NAMED
from phatz.figures.plot import nth_style
from phatz.scoring.declaration import Metric
from phatz.scoring.scorecard import Scorecard


@dataclass(frozen=True)
class Contender:
    label: str
    card: Scorecard
    #: The same entry on each track that has it, this one included, by the track's place in `Comparison.tracks`.
    on_tracks: Mapping[int, Scorecard] = field(default_factory=dict)
    #: The control is so far behind that it is not drawn unless it is asked for.
    is_control: bool = False
    #: The entry's number. It is in every legend, so that no two entries have one name there.
    number: int = 0

    @property
    def tag(self) -> str:
        return f"#{self.number}"

    @property
    def legend(self) -> str:
        return f"{self.tag} {self.label}"


@dataclass(frozen=True)
class Attempt:
    """An entry of a team, with its score on the feedback split."""

    received: str
    team: str
    value: float


@dataclass(frozen=True)
class Comparison:
    """The ranked entries of one track's main board, best first, and what they are compared with."""

    metric: Metric
    contenders: Sequence[Contender]
    #: The tracks that have the same task.
    tracks: Sequence[str] = ()
    #: Oldest first.
    history: Sequence[Attempt] = ()

    @property
    def leaders(self) -> Sequence[Contender]:
        return self.contenders[:NAMED]

    @property
    def plotted(self) -> Sequence[Contender]:
        """Those that are drawn until a reader chooses others."""
        return [contender for contender in self.contenders if not contender.is_control][:NAMED] or self.leaders

    def styled(self) -> Iterator[tuple[Contender, dict[str, Any]]]:
        """Every contender, with the arguments of a `Series` that a page's reader can choose to draw."""
        places = {contender.number: place for place, contender in enumerate(self.plotted)}
        for contender in self.contenders:
            style = nth_style(places.get(contender.number, 0))
            yield contender, {**style, "entry": contender.number, "chosen": contender.number in places}
