"""`teams`."""

from pathlib import Path
from typing import Any

from phatz.errors import Refusal, unknown
from phatz.hosting.challenge import Challenge
from phatz.hosting.teams import add_team, invite, list_teams, revoke_team, uninvite

_NAMING = ("add", "revoke")
_ACTIONS = (*_NAMING, "list", "invite", "uninvite")


def teams(folder: str | Path, action: str = "list", name: str | None = None) -> list[dict[str, Any]]:
    """Manage who may enter through a server, and return a record of each team or invitation concerned.

    - `folder`: the challenge's.
    - `action`: `add` gives a team a token, which is never shown again, and `revoke` ends it. `list` shows the teams.
      `invite` makes a code with which a team names itself, in place of any earlier one, and `uninvite` ends that.
    - `name`: the team to add or revoke.
    """
    if action not in _ACTIONS:
        raise unknown("action", action, _ACTIONS)
    if (name is None) == (action in _NAMING):
        raise Refusal(f"`teams {action}` {'needs the name of a team' if name is None else 'takes no name'}.")
    with Challenge(folder, writable=action != "list") as challenge:
        ledger = challenge.ledger
        match action:
            case "add":
                return [add_team(ledger, str(name))]
            case "revoke":
                return [{"team": revoke_team(ledger, str(name)), "access": "revoked"}]
            case "invite":
                return [{"invitation": invite(ledger)}]
            case "uninvite":
                uninvite(ledger)
                return []
        return list_teams(ledger)
