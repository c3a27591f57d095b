"""The documents on how outputs were rated. They name no system, so the registration is made of them."""

from collections.abc import Iterator

from evaluations.core.errors import Conflict
from evaluations.core.rubrics import notes
from evaluations.core.rubrics.comparing import PLACES
from evaluations.core.rubrics.dimension import Dimension, Question
from evaluations.core.rubrics.scoring import answer_cells
from evaluations.core.rubrics.sheet import Sheet
from evaluations.core.wording import counted
from evaluations.models import RATED_ELSEWHERE, Study

from ..reports import evidence
from ..reports.publication import design
from ..reports.study_record import StudyRecord
from .markup import block, bullets, document, table, text

SIMULATED = "**The ratings of this study are simulated. No person gave them.**"


def blind_protocol(record: StudyRecord, title: str = "Blind evaluation protocol") -> Iterator[str]:
    """Without the seed, the checks and the descriptions of systems: a rater may read this."""
    study, settings = record.study, record.blind_settings
    yield f"# {title}: {text(study.title)}"
    yield SIMULATED * study.simulated
    yield table(
        ["Fact", "Value"],
        [
            ("Commitment", study.commitment),
            ("Launched", record.every("launched")[-1].at),
            *([("Receipt", record.receipt)] if record.receipt else []),
            ("SHA-256 of the cases", study.suite.content_hash),
            ("SHA-256 of the rubric", study.rubric_version.content_hash),
            ("Seats at launch", settings.raters),
            *([("Cases go to raters by", settings.route_by)] if settings.route_by else []),
            ("Missing outputs", settings.missing_outputs),
            *([("Columns that raters see", ", ".join(settings.shown))] if settings.show else []),
        ],
    )
    yield (
        "The commitment is an HMAC-SHA256 of the whole plan under a 256-bit secret. Both are published only "
        "after unblinding, in the study's bundle. `blindeval verify BUNDLE.zip --commitment HEX` then shows "
        "that the plan is this one."
    )
    yield "## Design and analysis"
    yield text(design(record))
    yield "## Randomisation and the blind"
    yield bullets(
        [
            "A seed deals whole cases to seats, and orders each seat's cases. A case's outputs "
            + ("stand side by side." if study.side_by_side else "are held apart."),
            "The secret decides the ids, which output takes which place, and on which side it stands.",
            "Until unblinding, no page, reply or export links a rating to a system.",
            "Closing binds every rating to the log and records agreement. Unblinding below the gate takes a "
            "written reason.",
            evidence.accepted_tells(record) or "The search before launch found no tell.",
        ]
    )
    yield "## Instructions to raters"
    yield block(settings.instructions) if settings.instructions else "There were none beyond the rubric."
    yield "## Protocol log"
    yield "People appear under pseudonyms: c for coordinators, a for adjudicators, r for raters."
    yield table(
        ["Step", "Time", "Who", "What"],
        ((e.number, e.at, e.actor, e.sentence) for e in record.events),
    )
    yield f"The hash of the last step is {record.events[-1].hash}."


def rubric_guide(record: StudyRecord, level: str = "#") -> Iterator[str]:
    rubric = record.rubric
    yield f"{level} Rubric application guide: {text(record.study.rubric_version)}"
    yield text(f"{rubric.description} {rubric.guide_credit}")
    for dimension in rubric.dimensions:
        yield f"{level}# {text(dimension.name)}"
        yield from _dimension(dimension)
        yield text(" ".join(notes.for_readers(dimension, rubric.asked)))
    yield f"{level}# Scored examples"
    yield f"The guide has {counted(len(rubric.examples), 'scored example')}."
    for number, example in enumerate(rubric.examples, 1):
        yield f"{level}## Example {number}"
        yield f"Prompt:\n\n{block(example.prompt)}"
        several = len(example.contents) > 1
        for place, shown in zip(PLACES, example.subject.texts, strict=False):
            name = f"Output {place.upper()}" if several else "Output"
            yield f"{name}:\n\n{block(shown)}"
        sheet = Sheet(rubric, example.subject)
        cells = {
            section.prefix + key: cell
            for section in sheet.sections
            for key, cell in answer_cells(section.rubric, section.own(example.reference)).items()
        }
        rows = (
            (asked, cells.get(key, ""), example.reasons.get(key, ""))
            for key, asked in sheet.questions().items()
        )
        yield table(["Question", "Answer", "Reason"], rows)


def _dimension(dimension: Dimension) -> Iterator[str]:
    yield text(dimension.question) if isinstance(dimension, Question) else ""
    for passage in dimension.explanation():
        yield f"**{text(passage.title)}**" if passage.title else ""
        yield text(passage.text)
        yield bullets(passage.bullets)
        yield table(passage.header, passage.rows) if passage.header else ""
    if isinstance(dimension, Question):
        yield "Rules for borderline cases:" if dimension.rules else "There are no rules for borderline cases."
    yield bullets(dimension.rules)


def registration(study: Study) -> str:
    """Markdown to publish before anyone rates."""
    if study.rated_elsewhere:
        raise Conflict(f'Study "{study.slug}" has nothing to register. {RATED_ELSEWHERE}')
    if not study.commitment:
        raise Conflict(f'Study "{study.slug}" has no commitment to register. Launch it first.')
    record = StudyRecord(study)
    return document([*blind_protocol(record, "Registration"), *rubric_guide(record, "##")])
