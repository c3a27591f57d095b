"""Uploads that are too large for memory, on their way to a worker."""

import os
import shutil

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations import media
from evaluations.accounts import api_token
from evaluations.models import MediaFile, Study
from evaluations.spool import SpoolingUploadHandler
from evaluations.steps import attachments
from runs.jobs.waiting import wait
from runs.models import Batch, Output, UploadPart
from tests.builders import work_here
from tests.evaluations.test_media import on_disk
from tests.media_studies import maker, picture

pytestmark = pytest.mark.usefixtures("transactional_db", "store")
CASES = 60


@pytest.fixture
def send(by, client, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {api_token(by)}"
    places = [(case, system) for case in range(CASES) for system in (0, 1)]
    rows = "".join(f"c{case},Draw {case},s{system},s{system}/{case}.png\n" for case, system in places)
    contents = {f"media:s{system}/{case}.png": picture(case, system) for case, system in places}
    contents["study"] = b"slug: sent\noutputs: outputs.csv\nmedia: [output]"
    contents["outputs.csv"] = f"case_id,prompt,system,output\n{rows}".encode()

    def post(**headers):
        files = {field: SimpleUploadedFile(field, data) for field, data in contents.items()}
        return client.post("/api/v1/studies", files, headers=headers)

    return post


@pytest.mark.slow
def test_a_folder_takes_one_open_file_and_reaches_its_worker_through_the_store(send, monkeypatch):
    complete, handles = SpoolingUploadHandler.file_complete, set()

    def counting(handler, size):
        handles.add(len(os.listdir("/dev/fd")))  # noqa: PTH208
        return complete(handler, size)

    monkeypatch.setattr(SpoolingUploadHandler, "file_complete", counting)
    assert send(prefer="respond-async").status_code == 202
    assert handles and max(handles) - min(handles) < 5
    assert len(on_disk()) == 1 and not UploadPart.objects.exclude(data=b"").exists()
    wait(Batch.objects.get())
    for case_id, system, [part] in Output.objects.values_list("case__case_id", "system", "parts"):
        assert maker(media.read(part["file"])) == (int(case_id[1:]), int(system[1:]))
    assert len(on_disk()) == MediaFile.objects.filter(type="image").count() == 2 * CASES


def test_a_worker_with_another_folder_and_an_upload_past_a_limit_say_so(
    send, client, store, settings, monkeypatch
):
    job = send(prefer="respond-async").json()
    shutil.rmtree(store)
    work_here()
    assert "BLINDEVAL_MEDIA_DIR" in str(Batch.objects.get().jobs.get(pk=job["id"]).payload["problems"])
    monkeypatch.setattr(attachments, "MAX_UPLOADED_TABLES_BYTES", 1000)
    assert 'With "outputs.csv", the tables pass the limit' in send().json()["detail"]
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 100
    assert "at most 20,000 files" in send().json()["detail"]
    assert not Study.objects.exists()
