"""Taking a step from a page, and the page that follows a long one."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ..models import Study
from ..steps.base import Result, StudyState, StudyStep, UploadStep, perform
from ..steps.queue import StepJob, perform_later, queue
from .access import me


def take(request: HttpRequest, step: StudyStep[Result]) -> HttpResponse | str:
    """A long step goes to a worker, and the study's page follows it. Any other returns its sentence."""
    if step.is_long():
        perform_later(step, by=me(request))
        return redirect(step.study)
    return step.sentence(perform(step, by=me(request)))


def take_and_go(request: HttpRequest, step: StudyStep[Result], page: str) -> HttpResponse:
    outcome = take(request, step)
    if not isinstance(outcome, str):
        return outcome
    messages.success(request, outcome)
    return redirect(page)


def make_study(request: HttpRequest, step: UploadStep[StudyState]) -> HttpResponse:
    if step.is_long():
        return redirect("job", perform_later(step, by=me(request)).id)
    made = perform(step, by=me(request))
    messages.success(request, step.sentence(made))
    answer = redirect("study", made.slug)
    if request.headers.get("X-Requested-With") == "fetch":
        # fetch() would follow a redirect itself, and use up the message.
        answer.status_code = 201
    return answer


def under_way(request: HttpRequest, study: Study) -> HttpResponse | None:
    """The page to show while a worker changes the study. Its outcome is then told once, to whoever asked."""
    job = queue().latest(study)
    if job is None:
        return None
    if job.busy and job.step.key == "delete":
        # A page that followed it would end on a 404.
        deleting = f"A worker is deleting “{study.title}”. If it stays in this list, open it to see why."
        messages.info(request, deleting)
        return redirect("studies")
    if job.busy:
        return waiting_page(request, study, job)
    # A refusal may name systems that only its author has seen.
    if job.author != me(request).pk:
        return None
    queue().dismiss(job)
    messages.add_message(
        request, messages.ERROR if job.error else messages.SUCCESS, job.error or job.sentence
    )
    # The study was read before the job, and may have moved on between the two.
    return redirect(study)


@login_required
def upload(request: HttpRequest, job: int) -> HttpResponse:
    """Follows the making of a study, which has no page yet."""
    own = queue().find(job, me(request))
    if own is None or issubclass(own.step, StudyStep):
        raise Http404
    if own.busy or not own.result:
        return waiting_page(request, None, own)
    messages.success(request, own.sentence)
    return redirect("study", own.result["slug"])


def waiting_page(request: HttpRequest, study: Study | None, job: StepJob | None) -> HttpResponse:
    template = "studies/waiting.html" if study else "studies/making.html"
    return render(request, template, {"study": study, "job": job})
