"""Which codes run on a track, and how, whatever its task."""

from collections.abc import Sequence
from pathlib import Path

from phatz.errors import Refusal
from phatz.public import Manifest, Public, Track
from phatz.running import jobs
from phatz.running.codes import Code, reference_codes
from phatz.running.finding import AnyCode, Settings, find_codes
from phatz.tasks import find_task
from phatz.tomo.finding import find_any_code, methods, task_of


def run_on_track(
    code: AnyCode, public: Public, track: Track, out: Path, seed: int = 0, scheduler: str | None = None
) -> None:
    """Train on a track, and write the entry that it asks for."""
    if reason := unsuited(code, track):
        raise Refusal(f"The code {code.name} cannot run on track {track.name}: {reason}.")
    if find_task(track.task).has_bins:
        from phatz.tomo.running import run_track

        assert isinstance(code, Code)
        run_track(code, public, track, out, seed, scheduler)
    else:
        jobs.run_track(code, public, track, out, seed, scheduler)


def entry_suffix(track: Track) -> str:
    """Of a file that can hold the track's entry."""
    return ".hdf5" if find_task(track.task).has_bins else ".parquet"


def usual_codes(track: Track) -> list[str]:
    """The names of the reference codes that are meant for the track's task."""
    if find_task(track.task).takes_estimates:
        return list(reference_codes())
    return [name for name in methods() if task_of(find_any_code(name)) == track.task]


def codes_by_track(
    manifest: Manifest, names: Sequence[str | Path], commands: Sequence[str], settings: Settings
) -> dict[str, list[AnyCode]]:
    """The codes named, for every track; or with no names and no commands, each track's usual ones."""
    if names or commands:
        codes = find_codes(names, commands, settings, find_any_code)
        return {track.name: codes for track in manifest.tracks}
    usual = {track.name: usual_codes(track) for track in manifest.tracks}
    every = list(dict.fromkeys(name for some in usual.values() for name in some))
    codes = find_codes(every, (), settings, find_any_code)
    return {track: [code for code in codes if code.name in some] for track, some in usual.items()}


def unsuited(code: AnyCode, track: Track) -> str | None:
    """Why the code cannot make an entry for the track's task. It runs the code's module."""
    task = find_task(track.task)
    own = task_of(code) if isinstance(code, Code) else None
    if not task.has_bins:
        if own:
            return "it gives tomographic bins, which the track does not ask for"
        return None if task.takes_estimates else "the track does not ask for estimates"
    if not isinstance(code, Code):
        return "a program cannot be run on a track of bins; send the entry that it writes"
    return "it gives bins, and no n(z)" if own == "bins" and track.task == "nz" else None
