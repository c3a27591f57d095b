"""A judge's help: it scores all of a draft's cases, the launch commits to that, and unblinding brings it out."""

import json
from collections.abc import Iterator

from evaluations.core.canonical import content_hash
from evaluations.core.errors import Blocker, Conflict
from evaluations.core.protocol.chain import digest
from evaluations.core.protocol.format_v1 import HelpingScore, PlannedHelp
from evaluations.core.results.judged import judge_values
from evaluations.core.wording import counted
from evaluations.models import RevealedJudge, Study

from ..jobs import batches
from ..models import Judge, Judging, Secret
from .review import Draft

JUDGE = "judge"


def is_named(judge: Judge, written: str) -> bool:
    return written in (judge.name, str(judge))


def basis_of(draft: Draft) -> str:
    """A hash of all that the judge would be asked. Empty for a draft without its help.

    It has the texts as they were written too. Other files that clean to the same are no exposure, and whether
    the scores still count would confirm a guess at the labels.
    """
    if not draft.blind_settings.judge_assist:
        return ""
    study, material = draft.study, draft.material
    cases = [
        [
            case_id,
            material.cells.case_panes(case_id),
            [
                [*slot, output.original_hash, output.shown_hash, output.panes]
                for slot, output in material.cases[case_id].items()
            ],
        ]
        for case_id in draft.usable
    ]
    asked = [study.rubric_version.content_hash, study.primary.comparative, draft.blind_settings.instructions]
    cut = [study.design, draft.settings.baseline if draft.blind_settings.pairs == "baseline" else ""]
    return content_hash([study.suite.content_hash, asked, cut, cases])


def helping(study: Study, basis: str) -> Judging | None:
    """The newest pass of the draft's judge over the draft as it now is."""
    if not (assist := study.blind_settings.judge_assist):
        return None
    passes = Judging.objects.filter(study=study, basis=basis).select_related("judge", "batch").order_by("-pk")
    return next((judging for judging in passes if is_named(judging.judge, assist.judge)), None)


def judge_blockers(study: Study, basis: str, *, on_page: bool = False) -> list[Blocker]:
    """They cost a query or two, so a stored survey need not know of them."""
    if not (assist := study.blind_settings.judge_assist):
        return []
    if judging := helping(study, basis):
        now = batches.progress(judging.batch)
        count = f"{judging.judge} has scored {now.done:,} of {now.total:,}"
        if now.busy:
            return [Blocker(JUDGE, f"{count}. Wait for it.")]
        how = "" if on_page else f" (blindeval judge retry {judging})"
        ended = now.done and not now.cancelled
        return [] if ended else [Blocker(JUDGE, f"{count}. Retry the rest{how}, or do without its help.")]
    message = f'The judge "{assist.judge}" must score every case before the launch.'
    if Judging.objects.filter(study=study).exists():
        message += " Its earlier scores do not count, as the judge or what it would read has changed since."
    how = f" Start it with POST /api/v1/judgings, or: blindeval judge run {assist.judge} --study {study.slug}"
    return [Blocker(JUDGE, message if on_page else message + how)]


def judge_warnings(study: Study, basis: str) -> list[str]:
    now = batches.progress(judging.batch) if (judging := helping(study, basis)) else None
    if not (now and now.failed and not judge_blockers(study, basis)):
        return []
    return [
        f"The judge has {counted(now.failed, 'failure')} in {now.total:,} tries. The result stays valid, but gains "
        "less. They can be retried only before the launch."
    ]


def helping_scores(judging: Judging) -> Iterator[HelpingScore]:
    rows = judging.scores.order_by("pk").values_list("about", "task", "answers", "reasons", "seal")
    for about, task, answers, reasons, seal in rows.iterator(500):
        assert about
        yield HelpingScore(
            case_id=about["case_id"],
            outputs=about["outputs"],
            task=task,
            answers=answers,
            reasons=reasons,
            seal=seal,
        )


def planned_help(draft: Draft, judging: Judging) -> PlannedHelp:
    return {
        "judge": str(judging.judge),
        "cases": list(draft.usable),
        "digest": digest(helping_scores(judging)),
    }


def committed_judging(study: Study) -> Judging:
    return Judging.objects.select_related("judge").get(study=study, committed=True)


def revealed_judge(study: Study) -> RevealedJudge:
    """Not yet saved."""
    judging = committed_judging(study)
    planned: PlannedHelp = json.loads(Secret.objects.get(study=study).plan)["judged"]
    if digest(helping_scores(judging)) != planned["digest"]:
        raise Conflict("The judge's stored scores differ from those at launch. Restore a backup.")
    values = judge_values(study.rubric, study.primary.key, planned["cases"], helping_scores(judging))
    return RevealedJudge(study=study, cases=values.cases, rows=values.rows)
