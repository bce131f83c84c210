"""Tokens, with which teams enter through a server; and the invitation, with which a team names itself."""

import hashlib
import secrets
from typing import Any

from phatz.errors import Refusal, unknown
from phatz.hosting.admission import REFERENCE_TEAM, AgainstRules, clean_name, identity, known_spelling
from phatz.hosting.ledger import Ledger

#: So that a leaked invitation cannot fill the ledger.
MOST_TEAMS = 1000


class NotAuthorised(Refusal):
    """A token or an invitation that is missing, wrong or revoked."""


def add_team(ledger: Ledger, name: str) -> dict[str, str]:
    """The team and its new token, which cannot be seen again. Where teams are listed, it is added to the list."""
    name = clean_name(name, "a team")
    with ledger.transaction():
        tokens = [token for token in ledger.tokens() if token.team and identity(token.team) == identity(name)]
        if any(not token.revoked for token in tokens):
            raise Refusal(f"{name} has a token already. If that is lost, revoke it and add the team again.")
        listed = ledger.read().settings.teams
        if listed is not None and identity(name) not in (REFERENCE_TEAM, *map(identity, listed)):
            ledger.amend("teams", [*listed, name], f"{name} was added to the teams")
        team = known_spelling(ledger.read(), str(tokens[-1].team) if tokens else name)
        return {"team": team, "token": _issue(ledger, "phatz", team)}


def revoke_team(ledger: Ledger, name: str) -> str:
    """Its token stops working at once. Its entries stay."""
    with ledger.transaction():
        holders = {identity(token.team): token.team for token in ledger.tokens() if token.team and not token.revoked}
        if identity(name) not in holders:
            raise unknown("team with a token called", name, holders.values())
        ledger.revoke(holders[identity(name)])
    return holders[identity(name)]


def list_teams(ledger: Ledger) -> list[dict[str, Any]]:
    """Each team that has had a token, has entered or is listed, with the state of its token."""
    record = ledger.read()
    tokens = {identity(token.team): token for token in ledger.tokens() if token.team}
    names = [*(row.team for row in record.submissions if row.kind == "team"), *(record.settings.teams or ())]
    names += [str(token.team) for token in tokens.values()]
    teams = []
    for key, name in {identity(name): name for name in reversed(names)}.items():
        token = tokens.get(key)
        state = "none" if token is None else "revoked" if token.revoked else "active"
        entries = sum(identity(row.team) == key for row in record.current)
        teams.append({"team": name, "access": state, "issued": token and token.issued, "entries": entries})
    return sorted(teams, key=lambda team: identity(str(team["team"])))


def invite(ledger: Ledger) -> str:
    """A new invitation, in place of any earlier one."""
    with ledger.transaction():
        ledger.revoke(None)
        return _issue(ledger, "invitation", None)


def uninvite(ledger: Ledger) -> None:
    with ledger.transaction():
        ledger.revoke(None)


def is_inviting(ledger: Ledger) -> bool:
    return any(token.team is None and not token.revoked for token in ledger.tokens())


def join(ledger: Ledger, invitation: str, name: str) -> dict[str, str]:
    """As `add_team`, for whoever has the invitation. They cannot take the name of any team that is known."""
    token = ledger.token(_digest(invitation))
    if token is None or token.team is not None:
        raise NotAuthorised("That invitation is wrong, or has been withdrawn. Ask the maintainer for another.")
    with ledger.transaction():
        if ledger.read().settings.closed:
            raise AgainstRules("The challenge is closed, so no team can join.")
        known = [identity(team["team"]) for team in list_teams(ledger)]
        if identity(name) in known:
            raise AgainstRules(f"There is a team called {name} already. Choose another name, or ask the maintainer.")
        if len(known) >= MOST_TEAMS:
            raise AgainstRules(f"The challenge has {MOST_TEAMS:,} teams already. Ask the maintainer for a token.")
        return add_team(ledger, name)


def authenticate(ledger: Ledger, text: str) -> str:
    """The team whose token this is, in the spelling that its entries have."""
    token = ledger.token(_digest(text))
    if token is None or token.team is None:
        raise NotAuthorised("The token is missing, wrong or revoked. Ask the maintainer for your team's.")
    return token.team


def _issue(ledger: Ledger, prefix: str, team: str | None) -> str:
    # With 192 random bits, a plain hash is as hard to reverse as a slow one.
    text = f"{prefix}_{secrets.token_hex(24)}"
    ledger.add_token(_digest(text), team)
    return text


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()
