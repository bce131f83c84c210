"""Brings a folder of pages up to date, touching no file that it did not write."""

import hashlib
import json
import shutil
from pathlib import Path

from phatz.errors import Refusal, reading
from phatz.files import sha256, whole, write_text
from phatz.reporting.pages import Files

#: The SHA-256 of every file written.
LIST = "files.json"


def listed(folder: Path) -> dict[str, str]:
    if not (folder / LIST).is_file():
        return {}
    with reading(folder / LIST, "a list of files"):
        names = dict(json.loads((folder / LIST).read_text("utf-8")))
        return {
            name: digest
            for name, digest in names.items()
            if not Path(name).is_absolute() and ".." not in Path(name).parts
        }


def publish(folder: Path, files: Files, ours: bool = False) -> None:
    """Unless the folder is known to be `ours`, a file of the same name that is not in its list is not replaced."""
    before = listed(folder)
    if not ours:
        for name in files:
            if (folder / name).exists() and name not in before:
                raise Refusal(f"{folder / name} exists, and is not from an earlier report. Name another folder.")
        write_text(folder / LIST, json.dumps(dict.fromkeys(files, "") | before))
    digests = {}
    # Pages last, so that none links to a file that is not there yet.
    for name in sorted(files, key=lambda name: (name.endswith(".html"), "/" not in name, name)):
        content, path = files[name], folder / name
        content = content.encode() if isinstance(content, str) else content
        digests[name] = sha256(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()
        if path.is_file() and sha256(path) == digests[name]:
            continue
        with whole(path) as draft:
            if isinstance(content, Path):
                shutil.copyfile(content, draft)
            else:
                draft.write_bytes(content)
    for name in before.keys() - files.keys():
        (path := folder / name).unlink(missing_ok=True)
        if path.parent.is_dir() and not any(path.parent.iterdir()):
            path.parent.rmdir()
    write_text(folder / LIST, json.dumps(digests, indent=0, sort_keys=True) + "\n")
