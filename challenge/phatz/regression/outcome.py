"""The outcome of a check, for people and for CI."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from phatz.regression.findings import Finding


@dataclass(frozen=True)
class Outcome:
    findings: Sequence[Finding]
    baselines: str
    #: False if the baselines are of format 1, which has no record of how well PDFs are calibrated.
    guards_calibration: bool = True

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.findings)

    @property
    def conclusion(self) -> str:
        counts = Counter(finding.status for finding in self.findings)
        text = f"Against {self.baselines}: {', '.join(f'{count} {status}' for status, count in counts.items())}."
        if counts.keys() & {"not comparable", "no baseline"}:
            return f"{text} Record new baselines with --update."
        if counts.keys() & {"regressed", "improved"}:
            text += " If the change is meant, record it with --update."
        if not self.guards_calibration:
            text += " The calibration of PDFs is not guarded until every code there is recorded again with --update."
        return text

    def junit(self) -> str:
        failures = sum(not finding.passed for finding in self.findings)
        suite = ElementTree.Element(
            "testsuite", name="phatz check", tests=str(len(self.findings)), failures=str(failures)
        )
        for finding in self.findings:
            case = ElementTree.SubElement(suite, "testcase", classname=finding.challenge, name=_plain(finding.code))
            message = _plain(f"{finding.status}: {finding.detail}")
            if finding.status == "skipped" or not finding.passed:
                element = ElementTree.SubElement(case, "skipped" if finding.passed else "failure", message=message)
                element.text = "\n".join(map(_plain, finding.traceback.splitlines()))
            else:
                ElementTree.SubElement(case, "system-out").text = message
        return ElementTree.tostring(suite, "unicode", xml_declaration=True) + "\n"

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"[\\`*_|<>\[\]&]", r"\\\g<0>", _plain(text))

        lines = [f"### phatz check {'passed' if self.passed else 'failed'}", "", escaped(self.conclusion), ""]
        lines += ["| Code | Challenge | Status | Detail |", "| --- | --- | --- | --- |"]
        for finding in sorted(self.findings, key=lambda finding: (finding.passed, finding.status == "ok")):
            lines.append(
                f"| {' | '.join(map(escaped, (finding.code, finding.challenge, finding.status, finding.detail)))} |"
            )
        return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
