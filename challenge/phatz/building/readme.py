"""The participants' README in `public/`."""

from phatz.content import template
from phatz.files import write_text
from phatz.public import Public
from phatz.tasks import find_task


def write_readme(public: Public) -> None:
    manifest = public.manifest
    tasks = {track.task: find_task(track.task) for track in manifest.tracks}
    examples = {name: manifest.example(name) for name in tasks}
    text = template("participants.md").render(challenge=manifest, tasks=tasks, examples=examples)
    write_text(public.folder / "README.md", text)
