"""`check`."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from phatz.api.notebook_inputs import several
from phatz.building.spec_files import bundled_specs
from phatz.content import bundled
from phatz.errors import Refusal
from phatz.files import user_path, write_text
from phatz.progress import progress
from phatz.regression.baselines import Baselines, ChallengeBaselines
from phatz.regression.findings import Finding, judge, same_challenge
from phatz.regression.measurement import Arena
from phatz.regression.outcome import Outcome
from phatz.running import runner
from phatz.running.codes import Code, find_code, reference_codes

#: An easy one, one that reaches the IGM, and one with wrong templates and few objects to learn from.
CHALLENGES = ("phat0", "phat0-noise-free", "phat1")
OWN_BASELINES = "phatz-baselines.json"


def check(
    codes: Sequence[str | Path] = (),
    *,
    challenges: Sequence[str | Path] = (),
    baselines: str | Path | None = None,
    update: bool = False,
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
) -> Outcome:
    """Run codes on small seeded challenges, and compare them with their baselines; or with `update`, record them.

    By default: every reference code, on the challenges of the baselines file. See `Outcome.passed`.
    """
    codes, challenges = several(codes), several(challenges)
    found = [find_code(code) for code in codes or reference_codes()]
    if len({code.name for code in found}) < len(found):
        raise Refusal("Two of the codes have the same name, and would share a baseline. Rename one.")
    ours = all(code.is_reference for code in found) and all(str(name) in bundled_specs() for name in challenges)
    path = user_path(baselines or (bundled("submissions") / "baselines.json" if ours else OWN_BASELINES))
    recorded = Baselines.read(path)
    specs = challenges or [_from(path, kept.spec) for kept in recorded.challenges.values()] or CHALLENGES
    findings: list[Finding] = []
    with (
        tempfile.TemporaryDirectory(prefix="phatz-") as scratch,
        progress("Checking", len(specs) * len(found)) as advance,
    ):
        for index, spec in enumerate(specs):
            arena = Arena(spec, Path(scratch) / str(index))
            kept, fingerprint = recorded.challenges.get(arena.name), arena.fingerprint()
            comparable = kept is not None and same_challenge(kept.fingerprint, fingerprint)
            if update and not comparable:
                place = str(spec) if str(spec) in bundled_specs() else os.path.relpath(spec, path.parent)
                kept = recorded.challenges[arena.name] = ChallengeBaselines(spec=place, fingerprint=fingerprint)
            for finding in _findings(arena, found, kept, comparable, recorded, update):
                findings.append(finding)
                advance(1)
    if all(finding.status == "skipped" for finding in findings):
        raise Refusal(
            f"Nothing was checked: {findings[0].code} was skipped, since {findings[0].detail}. "
            "Give another --challenge."
        )
    outcome = Outcome(findings, str(path))
    if update and outcome.passed:
        recorded.write(path)
    for target, text in ((junit, outcome.junit), (markdown, outcome.markdown)):
        if target:
            write_text(user_path(target), text())
    return outcome


def _from(baselines: Path, spec: str) -> str | Path:
    return spec if spec in bundled_specs() else baselines.parent / spec


def _findings(
    arena: Arena,
    codes: Sequence[Code],
    kept: ChallengeBaselines | None,
    comparable: bool,
    recorded: Baselines,
    update: bool,
) -> Iterator[Finding]:
    for code in codes:
        try:
            had_baseline = kept is not None and code.name in kept.codes
            if reason := runner.lacking(code, arena.public, arena.track):
                status = "regressed" if had_baseline and not update else "skipped", reason
                if update and kept:
                    kept.codes.pop(code.name, None)
            elif update and kept:
                kept.codes[code.name] = arena.measure(code)
                status = "updated", ""
            elif kept is None or not had_baseline:
                status = "no baseline", "record one with --update"
            elif not comparable:
                status = "not comparable", "the challenge itself has changed; record new baselines with --update"
            else:
                status = judge(kept.codes[code.name], arena.measure(code), recorded.thresholds)
        except Refusal as refusal:
            status = "error", str(refusal)
        yield Finding(code.name, arena.name, *status)
