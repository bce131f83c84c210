"""What a figure of several entries is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from phatz.scoring.declaration import Metric
from phatz.scoring.scorecard import Scorecard

#: So many entries get a colour and a name.
NAMED = 6


@dataclass(frozen=True)
class Contender:
    label: str
    card: Scorecard
    #: The same entry on each track that has it, this one included, by the track's place in `Comparison.tracks`.
    on_tracks: Mapping[int, Scorecard] = field(default_factory=dict)
    #: The control is so far behind that it would flatten the rest.
    is_control: bool = False


@dataclass(frozen=True)
class Comparison:
    """The ranked entries of one track's main board, best first, and what they are compared with."""

    metric: Metric
    contenders: Sequence[Contender]
    #: The tracks that have the same task.
    tracks: Sequence[str] = ()
    #: When each entry of a team was received, and its score on the feedback split; oldest first.
    history: Sequence[tuple[str, float]] = ()
    #: After closing: each finalist's label, feedback rank and final rank.
    ranks: Sequence[tuple[str, int, int]] = ()

    @property
    def leaders(self) -> Sequence[Contender]:
        return self.contenders[:NAMED]

    @property
    def plotted(self) -> Sequence[Contender]:
        return [contender for contender in self.leaders if not contender.is_control] or self.leaders
