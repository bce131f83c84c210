"""`check`."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from phatz.api.notebook_inputs import several
from phatz.building.spec_files import bundled_specs
from phatz.content import bundled
from phatz.errors import Refusal, unknown
from phatz.files import refuse_overwriting, user_path, write_text
from phatz.progress import progress
from phatz.public import Public
from phatz.regression.arenas import Arena
from phatz.regression.baselines import Baselines, ChallengeBaselines
from phatz.regression.findings import Finding, judge, same_challenge
from phatz.regression.measurement import measurable
from phatz.regression.outcome import Outcome
from phatz.running import runner
from phatz.running.finding import AnyCode, Settings, find_codes
from phatz.running.surveys import is_challenge

#: An easy one, one that reaches the IGM, and one with wrong templates and few objects to learn from.
CHALLENGES = ("phat0", "phat0-noise-free", "phat1")
OWN_BASELINES = "phatz-baselines.json"


def check(
    codes: Sequence[str | Path] = (),
    *,
    commands: Sequence[str] = (),
    settings: Settings = (),
    challenges: Sequence[str | Path] = (),
    baselines: str | Path | None = None,
    update: bool = False,
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
) -> Outcome:
    """Run codes on small seeded challenges, and compare them with their baselines. See `Outcome.passed`.

    - `codes`: names or paths; by default, every reference code.
    - `commands`, `settings`: programs in any language, and the codes' own settings, as for `run`.
    - `challenges`: bundled names, specs or `public/` folders; by default, those of the baselines.
    - `baselines`: their file. It is phatz-baselines.json, unless every code and challenge is a bundled one.
    - `update`: record new baselines, and compare nothing.
    - `junit`, `markdown`: files to write the findings to.
    """
    challenges = [*several(challenges), *filter(is_challenge, several(codes))]
    found = find_codes([code for code in several(codes) if not is_challenge(code)], commands, settings)
    ours = all(code.is_reference and not code.settings for code in found) and all(map(_is_bundled, challenges))
    path = user_path(baselines or (bundled("submissions") / "baselines.json" if ours else OWN_BASELINES))
    recorded = Baselines.read(path)
    if strange := recorded.thresholds.keys() - set(measurable()):
        raise Refusal(f"{path}: thresholds: {unknown('figure to guard called', min(strange), measurable())}")
    specs = challenges or [_located(path, kept.spec) for kept in recorded.challenges.values()] or CHALLENGES
    reports = [user_path(target) for target in (junit, markdown) if target]
    inputs = [*(file for code in found for file in code.files), *map(user_path, specs)]
    _refuse_losses(reports, path, update, inputs)

    findings: list[Finding] = []
    with (
        tempfile.TemporaryDirectory(prefix="phatz-") as scratch,
        progress("Checking", len(specs) * len(found)) as advance,
    ):
        for index, spec in enumerate(specs):
            arena = _arena(spec, Path(scratch, str(index)))
            kept = recorded.challenges.get(arena.name)
            fingerprint = arena.fingerprint()
            comparable = kept is not None and same_challenge(kept.fingerprint, fingerprint)
            if update and not comparable:
                recorded.challenges[arena.name] = ChallengeBaselines(
                    spec=_seen_from(path, spec), fingerprint=fingerprint
                )
            for code in found:
                findings.append(_finding(arena, code, recorded, comparable, update))
                advance(1)
    if all(finding.status == "skipped" for finding in findings):
        raise Refusal(
            f"Nothing was checked: {findings[0].code} was skipped, since {findings[0].detail}. "
            "Give another --challenge."
        )
    if update and all(finding.passed for finding in findings):
        recorded = recorded.upgraded()
        recorded.write(path)
    outcome = Outcome(findings, str(path), recorded.guards_calibration)
    for target, text in ((junit, outcome.junit), (markdown, outcome.markdown)):
        if target:
            write_text(user_path(target), text())
    return outcome


def _is_bundled(challenge: str | Path) -> bool:
    return str(challenge) in bundled_specs()


def _arena(challenge: str | Path, scratch: Path) -> Arena:
    if is_challenge(challenge) and not _is_bundled(challenge):
        return Arena.held_out(Public(challenge))
    return Arena.built(challenge, scratch)


def _seen_from(baselines: Path, spec: str | Path) -> str:
    return str(spec) if _is_bundled(spec) else os.path.relpath(user_path(spec), baselines.parent)


def _located(baselines: Path, spec: str) -> str | Path:
    return spec if _is_bundled(spec) else baselines.parent / spec


def _refuse_losses(reports: Sequence[Path], baselines: Path, update: bool, inputs: Sequence[Path]) -> None:
    if len({path.resolve() for path in (*reports, baselines)}) <= len(reports):
        raise Refusal("--junit, --markdown and the baselines need a file each, or one would be lost. Rename one.")
    for path in reports:
        refuse_overwriting(path, [baselines, *inputs])
    if update:
        refuse_overwriting(baselines, inputs)


def _finding(arena: Arena, code: AnyCode, recorded: Baselines, comparable: bool, update: bool) -> Finding:
    """With `update`, the measurement goes into `recorded`."""
    kept = recorded.challenges[arena.name].codes if arena.name in recorded.challenges else {}
    try:
        if reason := runner.lacking(code, arena.public, arena.track):
            if update:
                kept.pop(code.name, None)
            status = "regressed" if code.name in kept else "skipped", reason
        elif update:
            kept[code.name] = arena.measure(code, recorded.thresholds)
            status = "updated", ""
        elif code.name not in kept:
            status = "no baseline", "record one with --update"
        elif not comparable:
            status = "not comparable", "the challenge itself has changed; record new baselines with --update"
        else:
            status = judge(kept[code.name], arena.measure(code, recorded.thresholds), recorded.thresholds)
    except Refusal as refusal:
        return Finding(code.name, arena.name, "error", str(refusal), "\n".join(getattr(refusal, "__notes__", ())))
    return Finding(code.name, arena.name, *status)
