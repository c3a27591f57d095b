"""The steps on a study that need to know about its systems."""

from typing import Literal

from pydantic import Field

from evaluations.accounts import person_named
from evaluations.analysis.results import results_json
from evaluations.core import stages
from evaluations.core.protocol import events
from evaluations.core.reading.documents import Text
from evaluations.models import Member, Person, RubricVersion, Study
from evaluations.rubrics import chosen_rubric
from evaluations.steps.base import Result, StudyState, StudyStep
from evaluations.steps.seats import Invitations

from ..exposure import exposures_told
from ..studies import drafts, roles, sharing
from ..studies.unblinding import unblind
from .launching import AnyStateStep

OVERRIDE = Field(default="", description="Why to go ahead in spite of a blocker. Every report will show it.")


class StudyResults(Result, extra="allow"):
    """With every key of `results_json`."""

    headline: str


class Unblind(StudyStep[StudyResults]):
    key, title, event = "unblind", "Unblinding the study", events.Unblinded
    stages = (stages.BINDING, stages.TEXTS, stages.STORING, stages.READING, stages.COMPARING)
    override: Text = OVERRIDE

    def run(self, by: Person) -> StudyResults:
        unblind(self.study, by=by, override=self.override)
        return StudyResults.model_validate(results_json(self.study))


class SharedLink(Result):
    url: str | None = Field(description="Null where there is no link.")
    warning: str = Field(description="Where a blind study holds some of the same texts.")

    @classmethod
    def of(cls, study: Study, reader: Person) -> "SharedLink":
        warning = sharing.sharing_warning(study, reader) if study.is_unblinded else ""
        return cls(url=sharing.link_to(study), warning=warning)


class Share(StudyStep[SharedLink]):
    shown_once = True

    def run(self, by: Person) -> SharedLink:
        sharing.share(self.study, by=by)
        return SharedLink.of(self.study, by)

    def sentence(self, result: SharedLink) -> str:
        return "Whoever has this link can read the results and the cases."


class RevokeShare(StudyStep[SharedLink]):
    shown_once = True

    def run(self, by: Person) -> SharedLink:
        sharing.revoke(self.study, by=by)
        return SharedLink(url=None, warning="")

    def sentence(self, result: SharedLink) -> str:
        return "The link no longer opens anything."


class Clone(StudyStep[StudyState]):
    key, title = "clone", "Cloning the study"
    slug: Text = ""
    rubric: int | None = Field(default=None, description="A stored rubric's id.")
    all_cases: bool = Field(default=False, description="Bring back the cases that were withdrawn.")

    def run(self, by: Person) -> StudyState:
        rubric = None if self.rubric is None else chosen_rubric(by, self.rubric)
        draft = drafts.clone(self.study, by=by, slug=self.slug, rubric=rubric, all_cases=self.all_cases)
        return StudyState.of(draft)

    def sentence(self, result: StudyState) -> str:
        rubric = RubricVersion.objects.get(studies__slug=result.slug)
        reset = drafts.reset_sentence(drafts.settings_of(self.study), rubric)
        return f"This is a new draft, {result.slug}, on the same outputs. {reset}".strip()


class Delete(AnyStateStep[Result]):
    key, title = "delete", "Deleting the study"
    stages = (stages.DELETING,)

    def run(self, by: Person) -> Result:
        drafts.delete(self.study)
        return Result()

    def sentence(self, result: Result) -> str:
        return f"“{self.study.title}” is deleted."


class StudyMember(Result):
    member: str = Field(description="The pseudonym under which the log knows them.")
    username: str
    role: str
    exposures: list[str] = Field(description="The ways in which they have seen labelled outputs.")

    @classmethod
    def of(cls, member: Member, reader: Person) -> "StudyMember":
        ways = exposures_told(member.person, member.study, reader)
        return cls(member=member.pseudonym, username=member.person.username, role=member.role, exposures=ways)


class AddMember(StudyStep[StudyMember]):
    key, title, event = "add member", "Adding a member", events.MemberAdded
    username: Text
    role: Literal["coordinator", "adjudicator", "viewer"] = "coordinator"
    override: Text = OVERRIDE

    def run(self, by: Person) -> StudyMember:
        person = person_named(self.username)
        return StudyMember.of(
            roles.add_member(self.study, person, self.role, by=by, override=self.override), by
        )

    def sentence(self, result: StudyMember) -> str:
        return f"{result.username} is {result.role} {result.member}."


class TakeSeat(StudyStep[Invitations]):
    shown_once = True
    override: Text = OVERRIDE
    rater: Text = Field(default="", description="Which free seat, where they have names or tags.")

    def run(self, by: Person) -> Invitations:
        return Invitations(raters=[roles.take_seat(self.study, by, override=self.override, rater=self.rater)])
