"""Defining, uploading and reading systems."""

from pathlib import PurePosixPath

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from evaluations.core.errors import Refused
from evaluations.core.reading.documents import load_yaml
from evaluations.core.reading.source import Source
from evaluations.pages.access import form_page, me, paged, step
from evaluations.presenters import text_download
from evaluations.steps.attachments import as_source

from ...generation.planning import system_warnings
from ...models import Run, SystemVersion
from ...systems.definition import System
from ...systems.files import read_system, system_from_path, system_yaml
from ...systems.personas import registry_facts
from ...systems.versions import reuse_warning, store_system, system_of

STARTER = """\
name: my-system
version: "1"
model: gpt-4o-2024-08-06
parameters: {temperature: 0, max_tokens: 1024, seed: 42}
stages:
  - id: notes
    phase: Find
    prompt: |-
      List what matters for this question: {{ case.prompt }}
  - id: answer
    prompt: |-
      {{ stages.notes }}

      Now answer: {{ case.prompt }}
gates:
  - {rule: length, min_words: 200, max_words: 2000}
"""


@login_required
@require_safe
def listing(request: HttpRequest) -> HttpResponse:
    page = paged(request, SystemVersion.objects.visible_to(me(request)))
    return render(request, "generation/systems.html", {"page": page})


@login_required
def new(request: HttpRequest) -> HttpResponse:
    person, text, problems = me(request), STARTER, tuple[str, ...]()
    if (number := request.GET.get("from", "")).isascii() and number.isdecimal() and len(number) < 18:
        text = system_yaml(system_of(_version(request, int(number))))
    if request.method == "POST":
        text = request.POST.get("definition", text)
        try:
            system = _submitted(request)
            if warning := reuse_warning(system, by=person):
                messages.warning(request, warning)
            return redirect("system", store_system(system, by=person).pk)
        except Refused as refusal:
            problems = refusal.problems
    context = {"text": text}
    return form_page(request, "generation/new_system.html", context, problems)


def _submitted(request: HttpRequest) -> System:
    """A path in the file is looked for among the uploads, and never on the server."""
    files = {source.name: source for source in map(as_source, request.FILES.getlist("files"))}
    paths: dict[str, str] = {}

    def opener(path: str) -> Source:
        name = PurePosixPath(path.replace("\\", "/")).name
        if name not in files:
            raise Refused(f'The system names the file "{path}". Upload it too.')
        if paths.setdefault(name, path) != path:
            raise Refused(f'The system names two files called "{name}". Rename one.')
        return files[name]

    if "definition" in request.POST:
        return read_system(Source("The definition", request.POST["definition"].encode()), opener)
    candidates = [file for name, file in files.items() if name.lower().endswith((".yaml", ".yml"))]
    if len(candidates) > 1:
        documents = [(file, load_yaml(file.data, file.name)) for file in candidates]
        candidates = [
            file for file, document in documents if isinstance(document, dict) and "stages" in document
        ]
    if len(candidates) != 1:
        raise Refused("Choose one system's YAML file, with the persona registry and the files that it names.")
    return read_system(candidates[0], opener)


@login_required
@step
def add_examples(request: HttpRequest) -> str:
    for name in ("scaffold", "baseline"):
        store_system(system_from_path(settings.EXAMPLES_DIR / "systems" / f"{name}.yaml"), by=me(request))
    return "The two example systems are added."


def _version(request: HttpRequest, number: int) -> SystemVersion:
    return get_object_or_404(SystemVersion.objects.visible_to(me(request)), pk=number)


@login_required
@require_safe
def detail(request: HttpRequest, system: int) -> HttpResponse:
    version = _version(request, system)
    definition = system_of(version)
    stages = [
        {
            "stage": stage,
            "model": definition.model_of(stage),
            "parameters": definition.parameters_of(stage).body().items(),
            "reads": definition.reads_of(stage),
        }
        for stage in definition.stages
    ]
    context = {
        "version": version,
        "system": definition,
        "stages": stages,
        "gates": [str(gate) for gate in definition.gates],
        "files": definition.file_hashes().items(),
        "registry": registry_facts(definition.registry),
        "warnings": system_warnings(definition),
        "runs": Run.objects.visible_to(me(request)).generated().filter(system=version)[:10],
    }
    return render(request, "generation/system.html", context)


@login_required
@require_safe
def download(request: HttpRequest, system: int) -> HttpResponse:
    return text_download(system_yaml(system_of(_version(request, system))), "system.yaml", "application/yaml")
