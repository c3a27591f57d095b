"""Can an outsider check and repeat this study? Its gaps, verdicts and completeness, at any stage."""

from dataclasses import asdict, dataclass

from django.urls import reverse

from .rules import AREAS, RULES, SEVERITIES, USES, Rule
from .study_record import StudyRecord
from .suite import SuiteCheck


@dataclass(frozen=True)
class Checked:
    rule: Rule
    evidence: str
    """Empty where the check passes."""


@dataclass(frozen=True)
class Verdict:
    use: str
    verdict: str
    because: list[str]


@dataclass(frozen=True)
class Reproducibility:
    checks: list[Checked]
    """Those that apply."""
    suite: SuiteCheck
    declared: dict[str, list[str]]
    """By system as it may be shown: the facts that rest on a coordinator's word."""

    @property
    def gaps(self) -> list[Checked]:
        failed = (check for check in self.checks if check.evidence)
        return sorted(failed, key=lambda check: SEVERITIES.index(check.rule.severity))

    @property
    def verdicts(self) -> list[Verdict]:
        verdicts = []
        for use in USES:
            fatal = [gap.rule.id for gap in self.gaps if use in gap.rule.insufficient]
            lesser = [gap.rule.id for gap in self.gaps if use in gap.rule.partial]
            verdict = "insufficient" if fatal else "partial" if lesser else "sufficient"
            verdicts.append(Verdict(use, verdict, fatal + lesser))
        return verdicts

    @property
    def completeness(self) -> dict[str, int]:
        passes = {area: [not c.evidence for c in self.checks if c.rule.area == area] for area in AREAS}
        return {area: round(100 * sum(passed) / len(passed)) for area, passed in passes.items()}

    def as_json(self, links: dict[str, str] | None = None) -> dict[str, object]:
        return {
            "gaps": [
                {"id": rule.id, "severity": rule.severity, "evidence": evidence, "remedy": rule.remedy}
                | ({"link": links[rule.place]} if links else {})
                for rule, evidence in ((gap.rule, gap.evidence) for gap in self.gaps)
            ],
            "verdicts": {each.use: each.verdict for each in self.verdicts},
            "completeness": self.completeness,
            "checks": [{"id": c.rule.id, "area": c.rule.area, "ok": not c.evidence} for c in self.checks],
            "suite": asdict(self.suite),
            "declared": self.declared,
        }


def reproducibility(record: StudyRecord) -> Reproducibility:
    checks = [Checked(rule, evidence) for rule in RULES if (evidence := rule.check(record)) is not None]
    declared = {
        system.name if record.study.is_unblinded else system.label: sorted(system.declared)
        for system in record.systems
        if system.declared
    }
    return Reproducibility(checks, record.suite, declared)


def links(record: StudyRecord) -> dict[str, str]:
    """The path of the page for each `Rule.place`. None leads to one system or run: its address would name it."""
    study = record.study
    draft, imported = study.is_draft, any(not system.recipe for system in record.systems)
    pages = {
        "declare": "study-declare",
        "log": "study-log",
        "launch": "study-setup" if draft else "study-log",
        "raters": "study-settings" if draft else "study-raters",
        "agreement": "study-agreement",
        "results": "study-results",
        "clone": "study-manage",
    }
    paths = {place: reverse(name, args=[study.slug]) for place, name in pages.items()}
    return paths | {
        "new": reverse("study-new"),
        "rubric": reverse("rubric", args=[study.rubric_version_id]),
        "recipe": paths["declare"] if imported else reverse("systems"),
    }
