"""The participants' README in `public/`."""

from phatz.content import template
from phatz.files import write_text
from phatz.public import Public


def write_readme(public: Public) -> None:
    write_text(public.folder / "README.md", template("participants.md").render(challenge=public.manifest))
