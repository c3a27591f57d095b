"""From a coordinator's files of images and sound to a launched study, by each way in."""

import io
import json
import shutil
import zipfile

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from evaluations import media
from evaluations.accounts import owner
from evaluations.core import stages
from evaluations.core.errors import Refused
from evaluations.models import Item, MediaFile, Person, Study, Suite
from evaluations.protocol.seats import invite
from evaluations.steps.attachments import FromPaths
from evaluations.steps.base import perform
from runs.exposure import exposures
from runs.models import Output, Secret
from runs.steps.launching import Launch
from runs.steps.studies import AddMember
from runs.steps.uploads import ReplaceFiles
from runs.studies.drafts import clone, settings_of
from runs.studies.review import Draft
from runs.studies.withholding import study_tells
from tests import public_data
from tests.api_client import Api, api  # noqa: F401
from tests.browsing import assert_accessible, sign_in
from tests.builders import Rater, create_from_path, work_here
from tests.tagged_media import clip, picture

pytestmark = pytest.mark.usefixtures("store")
CASES = range(3)
SIZES = {"old": (32, 32), "new": (64, 48)}
STUDY = {
    "slug": "s",
    "outputs": "outputs.csv",
    "media": ["output"],
    "design": "pairwise",
    "question": "Better?",
}
TABLE = "prompt,old,new\n" + "".join(f"Draw {n},old/{n}.png,new\\{n}.png\n" for n in CASES)


def pictures():
    return {f"{name}/{n}.png": picture(10 * n + size[0], size) for name, size in SIZES.items() for n in CASES}


def written(folder, files=None, **keys):
    files = {"outputs.csv": TABLE, "study.yaml": yaml.safe_dump(STUDY | keys)} | pictures() | (files or {})
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "study.yaml"


def draft(folder, files=None, by=None, **keys):
    return Study.objects.get(slug=create_from_path(written(folder, files, **keys), by or owner()).slug)


def upload(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(f"my study/{name}", content)
    return data.getvalue()


def stored_picture(parts):
    image = Image.open(io.BytesIO(media.read(parts[-1]["file"])))
    return image.size, image.getpixel((0, 0))[0]


def assert_imported(study):
    outputs = Output.objects.filter(run__setups__study=study)
    assert {(o.case.prompt, o.system): stored_picture(o.parts) for o in outputs} == {
        (f"Draw {n}", name): (size, 10 * n + size[0]) for name, size in SIZES.items() for n in CASES
    }


def test_paths_are_text_with_a_hint_until_their_column_is_declared(by, tmp_path):
    created = create_from_path(written(tmp_path, media=[]), by)
    assert any("media: [old, new]" in note for note in created.notes) and not MediaFile.objects.exists()
    study, files = Study.objects.get(), FromPaths(outputs=[tmp_path / "outputs.csv"], cases=[])
    perform(ReplaceFiles(draft=study.pk, media=["old", "new"], files=files), by=by)
    perform(ReplaceFiles(draft=study.pk, files=files), by=by)
    assert_imported(study)
    with pytest.raises(Refused, match=r'media: "picture" is no column .* "old" and "new"'):
        draft(tmp_path, slug="other", media=["picture"])


@pytest.mark.parametrize("slow", [False, True])
def test_every_bad_file_is_refused_by_its_row_and_nothing_stays(transactional_db, store, tmp_path, slow):
    whole = picture(1, (300, 300))
    bad = {"old/1.png": whole[:-80], "new/2.png": whole[:-99]} if slow else {"old/1.png": "<svg/>"}
    table = TABLE if slow else TABLE.replace("new\\2", "new/9")
    with pytest.raises(Refused) as refusal:
        draft(tmp_path / "in", bad | {"outputs.csv": table})
    assert sorted(problem.split(". ")[0] for problem in refusal.value.problems) == [
        'outputs.csv, row 3: "old/1.png" is '
        + ("damaged or cut off" if slow else "an SVG drawing, which can hold scripts and hidden text"),
        "outputs.csv, row 4: "
        + ('"new\\2.png" is damaged or cut off' if slow else '"new/9.png" is not in the table\'s folder'),
    ]
    assert not (MediaFile.objects.exists() or Suite.objects.exists() or list(store.glob("*/*")))


def test_prompts_panes_practice_and_checks_are_files_too(by, tmp_path):
    table = "question,photo,sound,system,output\n" + "".join(
        f'What is it?,old/{n}.png,"[""a.wav"", ""b.flac""]",{name},A {name} cat\n'
        for n in CASES
        for name in SIZES
    )
    item = {"prompt": "Which?\n../new/0.png", "output": "x", "output_b": "y", "answers": {"winner": "a"}}
    files = {
        "outputs.csv": table,
        "a.wav": clip(300),
        "b.flac": clip(500, extension="flac"),
        "items/c.wav": clip(700),
    }
    files["items/all.yaml"] = yaml.safe_dump({"items": [item | {"columns": {"sound": "c.wav"}}]})
    keys = {
        "media": ["photo", "sound"],
        "columns": {"question": "prompt", "photo": "prompt"},
        "show": ["sound"],
    }
    keys |= {"calibration": {"items": "items/all.yaml"}, "attention_checks": "items/all.yaml"}
    with pytest.raises(Refused, match=r'all.yaml, calibration, item 1: "../new/0.png" leads out'):
        draft(tmp_path, files, **keys)
    files |= {"items/all.yaml": files["items/all.yaml"].replace("../new/", ""), "items/0.png": picture(7)}
    study = clone(draft(tmp_path, files, **keys), by=by)
    perform(Launch(study=study), by=by)
    shown = {
        (case.parts[0]["text"], stored_picture(case.parts)[1], len(case.panes[0]["parts"]))
        for case in study.cases.all()
    }
    assert shown == {("What is it?", 32, 2), ("What is it?", 42, 2), ("What is it?", 52, 2), ("Which?", 7, 1)}
    rater = Rater(study, invite(study, by=by)[0])
    practice = rater.api.get(f"/api/v1/studies/{study.slug}/calibration")
    assert b"c.wav" not in practice.content and b"0.png" not in practice.content
    assert practice.content.count(b'"type":"audio"') == practice.content.count(b'"type":"image"') == 1


def test_the_api_takes_a_zip_or_a_folder_and_a_job_counts_the_files(api, monkeypatch):  # noqa: F811
    def study_file(slug):
        return upload("study.yaml", yaml.safe_dump(STUDY | {"slug": slug}))

    everything = upload("all.zip", zipped(pictures() | {"outputs.csv": TABLE}))
    api.post("/studies", form={"study": study_file("zip"), "media": everything}, status=201)
    folder = {f"media:{name}": upload("file", data) for name, data in pictures().items()}
    form = {"study": study_file("folder"), "files": upload("outputs.csv", TABLE)} | folder
    job = api.client.post("/api/v1/studies", form, headers={"Prefer": "respond-async"}).json()
    counts, put = [], media.put
    monkeypatch.setattr(stages, "TOLD_EVERY", -1)
    # The test's own transaction would keep the job from saying anything.
    monkeypatch.setattr("runs.steps.taking.connection", type("Outside", (), {"in_atomic_block": False}))
    monkeypatch.setattr(
        media, "put", lambda *file: counts.append(api.get(f"/jobs/{job['id']}")["count"]) or put(*file)
    )
    work_here()
    assert counts == [f"{n} of 6 images and clips" for n in range(6)]
    for slug in ("zip", "folder"):
        assert_imported(Study.objects.get(slug=slug))

    loose = [upload(name[4:], data) for name, data in pictures().items()]
    form = {"outputs": upload("outputs.csv", TABLE), "media": loose}
    assert "shares its file name" in str(api.post("/studies/zip/files", form=form, status=400))
    assert "Replace the files" in str(api.patch("/studies/zip/settings", {"media": []}, status=400))


def test_the_settings_take_a_file_of_items_with_a_zip_of_their_images(coordinator, tmp_path):
    study = draft(tmp_path)
    item = {"prompt": "p", "output": "old/0.png", "output_b": "new/1.png", "answers": {"winner": "a"}}
    form = {"title": "t", "rubric": study.rubric_version_id, "size": 20}
    for more, status in (({}, 400), ({"media": upload("all.zip", zipped(pictures()))}, 302)):
        items = {"attention_checks_file": upload("checks.yaml", yaml.safe_dump({"items": [item]}))}
        assert coordinator.post("/studies/s/settings", form | items | more).status_code == status
    choices = settings_of(study)
    assert list(map(stored_picture, choices.attention_checks[0].written)) == [((32, 32), 32), ((64, 48), 74)]
    assert (choices.media, choices.cleaning.images.size) == (("output",), 20)


def test_an_item_cannot_name_a_file_of_another_study(api, tmp_path):  # noqa: F811
    draft(tmp_path)
    [theirs] = Output.objects.first().parts
    api.post(
        "/studies",
        {**STUDY, "slug": "own", "media": [], "outputs": [{"prompt": "p", "a": "x", "b": "y"}]},
        status=201,
    )
    refusals = []
    for part in (theirs, theirs | {"file": "0" * 64}):
        item = {"prompt": "p", "output": [part], "output_b": "y", "answers": {"winner": "a"}}
        refusals.append(api.patch("/studies/own/settings", {"attention_checks": [item]}, status=400))
    assert refusals[0] == refusals[1] and "not sent with it" in str(refusals[0])


@pytest.mark.slow
def test_rules_level_outputs_and_checks_and_are_committed_and_withheld(by, api, tmp_path):  # noqa: F811
    check = {"prompt": "p", "output": "odd.png", "output_b": "new/0.png", "answers": {"winner": "a"}}
    study = draft(tmp_path, {"odd.png": picture(3, (90, 20))}, attention_checks=[check])
    assert {tell["kind"] for tell in study_tells(study, by)} == {"size", "aspect"}
    rules = {"aspect": "1:1", "size": 16, "uncompressed": True}
    api.patch("/studies/s/settings", {"cleaning": {"images": rules}})
    assert perform(Launch(study=Study.objects.get()), by=by).tells == []
    items = Item.objects.all()
    assert len(items) == 8 and {stored_picture(item.parts)[0] for item in items} == {(16, 16)}
    assert len({len(media.read(item.parts[0]["file"])) for item in items}) == 1
    assert json.loads(Secret.objects.get().plan)["cleaning"]["images"] == rules
    assert_imported(study)

    colleague = Person.objects.create(username="colleague")
    perform(AddMember(study=Study.objects.get(), username="colleague"), by=by)
    theirs = Api(colleague)
    copy = theirs.post("/studies/s/clone", {}, status=201)["slug"]
    assert theirs.get(f"/studies/{copy}/tells") == {"tells": []}
    theirs.patch(f"/studies/{copy}/settings", {"cleaning": {"images": rules | {"size": 17}}})
    theirs.get(f"/studies/{copy}/tells", status=409)
    theirs.post(f"/studies/{copy}/launch", status=400)

    # The same picture with other tags, or as a rater saved it, under any prompt.
    Image.open(tmp_path / "old/1.png").save(again := io.BytesIO(), "BMP")
    saved = media.read(items.filter(case__prompt="Draw 2").first().parts[0]["file"])
    for number, (data, exposed) in enumerate(
        [(picture(255), False), (again.getvalue(), True), (saved, True)]
    ):
        person = Person.objects.create(username=f"reader-{number}")
        files = {
            "outputs.csv": "prompt,a,b\nOther,1.png,2.png",
            "1.png": data,
            "2.png": picture(200 + number),
        }
        draft(tmp_path, files, person, slug=f"other-{number}")
        assert bool(exposures(person, study)) == exposed


@pytest.mark.parametrize(
    ("name", "kinds"), [("images", {"size", "byte_length"}), ("audio", {"sample_rate", "loudness"})]
)
def test_public_files_keep_their_sizes_and_show_the_tells_that_their_notes_name(by, tmp_path, name, kinds):
    shutil.copytree(public_data.data_set(name), tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    tmp_path.chmod(0o700)
    keys = {"cases": "cases.csv", "missing_outputs": "keep"}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(STUDY | keys))
    create_from_path(tmp_path / "study.yaml", by)
    expected = json.loads((tmp_path / "expected.json").read_text())["files"]
    assert Output.objects.count() == len(expected)
    for output in Output.objects.all():
        facts, theirs = (
            MediaFile.objects.get(pk=output.parts[0]["file"]).facts,
            expected[output.facts["original_reply"]],
        )
        shared = facts.keys() & theirs.keys() - {"bytes"}
        assert len(shared) > 1 and all(facts[key] == pytest.approx(theirs[key], abs=0.001) for key in shared)
    assert kinds <= {tell["kind"] for tell in study_tells(Study.objects.get(), by)}


def test_a_study_of_images_is_made_levelled_and_given_a_check_in_the_browser(page, tmp_path):
    written(folder := tmp_path / "in", {"weights.bin": b"0"})
    sign_in(page)
    page.goto("/studies/new")
    page.get_by_label("Title").fill("Pictures")
    page.get_by_label("Outputs", exact=True).set_input_files(folder / "outputs.csv")
    for column in SIZES:
        with page.expect_response("**/preview"):
            page.get_by_label(f"“{column}” holds paths").check()
    page.get_by_text("Raters get a copy of each file").wait_for()
    page.get_by_role("button", name="Create the draft").click()
    page.get_by_text('outputs.csv, row 2: "old/0.png" was not sent').wait_for()
    page.get_by_label("The folder with the files").set_input_files(folder)
    assert_accessible(page)
    page.get_by_role("button", name="Create the draft").click()
    page.get_by_role("cell", name="longer side").wait_for()
    assert_imported(study := Study.objects.get())

    page.get_by_role("link", name="Set cleaning rules").click()
    assert not page.get_by_label("Level to this loudness").count()
    page.get_by_label("Scale to this size").fill("40")
    page.get_by_label("Cut to this aspect").fill("square")
    page.get_by_role("button", name="Save the settings").click()
    page.get_by_text("Cut to this aspect: should be a width and a height").wait_for()
    page.get_by_label("Cut to this aspect").fill("1:1")
    page.get_by_role("button", name="Save the settings").click()
    page.get_by_text("No tell was found").wait_for()

    page.goto("/studies/pictures/attention-checks")
    page.get_by_label("Prompt", exact=True).fill("Draw 9")
    page.get_by_label("Output A").set_input_files(folder / "old/1.png")
    page.get_by_role("button", name="Add the attention check").click()
    page.get_by_text("Choose the file of output B.").wait_for()
    page.get_by_label("Output B").set_input_files(folder / "new/2.png")
    page.get_by_role("button", name="Add the attention check").click()
    page.wait_for_function("() => [...document.images].map((image) => image.naturalWidth).join() === '32,64'")
    page.locator("[data-panel] input[value=a]").check(force=True)
    page.get_by_role("button", name="Add the attention check").click()
    page.get_by_text("The attention check is saved").wait_for()
    [check] = settings_of(study).attention_checks
    assert [stored_picture(parts) for parts in check.written] == [((32, 32), 42), ((64, 48), 84)]


def test_a_rule_for_sound_in_a_study_of_images_is_said_to_do_nothing(by, tmp_path):
    study = draft(tmp_path, cleaning={"images": {"size": 32}, "sound": {"mono": True}})
    [warning] = [line for line in Draft(study).warnings() if "does nothing" in line]
    assert warning.startswith("No output has sound")


def test_the_waiting_page_counts_the_files_of_an_import(coordinator, monkeypatch, settings):
    settings.LARGE_STUDY = 0
    files = {"outputs": upload("outputs.csv", TABLE), "media": upload("all.zip", zipped(pictures()))}
    form = {"title": "S", "design": "pairwise", "question": "Better?", "ratings_per_output": 1}
    monkeypatch.setattr("runs.steps.taking.connection", type("Outside", (), {"in_atomic_block": False}))
    waiting = coordinator.post("/studies/new", form | files | {"media_asked": "", "media_column": "output"})
    pages, put = [], media.put
    monkeypatch.setattr(stages, "TOLD_EVERY", -1)
    monkeypatch.setattr(
        media, "put", lambda *file: pages.append(coordinator.get(waiting.url).text) or put(*file)
    )
    work_here()
    assert "4 of 6 images and clips…" in pages[4]
