"""The check that a bundle has the files that its manifest lists."""

from ...wording import counted
from ..archive import MANIFEST
from ..contents import Contents
from .failing import none_of

DOCUMENTS = tuple(
    f"documents/{name}.md"
    for name in (
        *("execution-parameters", "prompt-templates", "rubric-guide", "blind-protocol", "execution-logs"),
        "reference-implementation",
    )
)


def manifest(bundle: Contents) -> str:
    reader = bundle.reader
    stated, held = reader.manifest["files"], reader.entries.keys() - {MANIFEST}
    none_of(sorted((stated.keys() | {*DOCUMENTS, "report.json"}) - held), "The bundle lacks")
    none_of(sorted(held - stated.keys()), "The manifest does not list")
    none_of((name for name in sorted(held) if reader.hashed(name) != stated[name]), "The hash differs for")
    return f"{counted(len(held), 'file')} have the hashes that it lists."
