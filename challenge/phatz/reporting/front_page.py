"""A challenge's front page, its state, and the data that its site carries."""

from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

from phatz.hosting.judge import gives_feedback
from phatz.hosting.record import Settings
from phatz.hosting.times import now
from phatz.public import Manifest
from phatz.reporting.board_pages import verdict_of
from phatz.reporting.folder import Files
from phatz.reporting.publication import Publication, State
from phatz.reporting.wording import moment
from phatz.tasks import find_task

#: The front page shows so many ranked entries of a board.
LEADERS = 5


@dataclass(frozen=True)
class _Download:
    #: Within `public/`.
    name: str
    size: int
    #: Empty for those that few will want by themselves, such as a filter's curve.
    purpose: str


def state_of(settings: Settings) -> State:
    if settings.closed:
        return State(f"Closed on {moment(settings.closed)}.")
    if not settings.deadline:
        return State("Open, with no deadline.")
    over = f"The deadline, {moment(settings.deadline)}, has passed. The final ranking is still to come."
    if now() > settings.deadline:
        return State(over)
    return State(f"Open until {moment(settings.deadline)}.", settings.deadline, over)


def facts_of(manifest: Manifest, split: str) -> list[str]:
    share = manifest.rules.feedback_share
    if split == "final":
        facts = [f"Final ranking, on the {1 - share:.0%} of the test set that gave no feedback."]
    elif gives_feedback(manifest):
        facts = [f"Feedback scores, on {share:.0%} of the test set, rounded to their uncertainty."]
    else:
        facts = ["No score is shown until the close, since any would give the answer away."]
    if manifest.simulated:
        facts.append("The data are a simulation.")
    if not manifest.blind:
        facts.append("This challenge is not blind: its seed or its truth is known.")
    return facts


def front_page(site: Publication, manifest: Manifest, settings: Settings, public: Path) -> Files:
    """With a copy of the `public` folder."""
    paths = {path.relative_to(public).as_posix(): path for path in sorted(public.rglob("*")) if path.is_file()}
    paths = {name: path for name, path in paths.items() if "/." not in f"/{name}" and not path.is_symlink()}
    purposes = _purposes(manifest)
    names = [*(name for name in purposes if name in paths), *(name for name in paths if name not in purposes)]
    tasks = {track.task: find_task(track.task) for track in manifest.tracks}
    markdown = MarkdownIt("js-default")
    files: Files = {f"public/{name}": path for name, path in paths.items()}
    files["index.html"] = site.page(
        "front.html",
        "index.html",
        challenge=manifest,
        settings=settings,
        tasks=tasks,
        formats={name: Markup(markdown.render(task.entry_format)) for name, task in tasks.items()},
        downloads=[_Download(name, paths[name].stat().st_size, purposes.get(name, "")) for name in names],
        verdict_of=verdict_of,
        leaders=LEADERS,
        feedback=gives_feedback(manifest),
        caveats=_caveats(manifest),
    )
    return files


def _purposes(manifest: Manifest) -> dict[str, str]:
    purposes = {"README.md": "The columns, and a first entry"}
    for track in manifest.tracks:
        parts = {"train": f"{track.train_size:,} objects with redshifts", "test": f"{track.test_size:,} test objects"}
        for part, purpose in parts.items():
            users = [other.name for other in manifest.tracks if other.file(part) == track.file(part)]
            is_for_all = len(users) == len(manifest.tracks)
            purposes[track.file(part)] = purpose if is_for_all else f"{purpose}, for {', '.join(users)}"
    for track in manifest.tracks:
        purposes[manifest.example(track.task)] = "A valid entry"
    return purposes


def _caveats(manifest: Manifest) -> list[str]:
    caveats = []
    if not manifest.simulated:
        caveats.append("It rests on trust: a public catalogue can be looked up by its fluxes.")
    if len({track.survey for track in manifest.tracks}) < len(manifest.tracks):
        caveats.append("Some tracks share their objects, and it rests on trust that each uses only its own data.")
    return caveats
