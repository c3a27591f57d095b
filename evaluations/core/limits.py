"""How large input may be. Each limit lies well above real use; docs/files.md states them."""

import re

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UPLOAD_BYTES = 5000 * MEGABYTE
"""All the files of one request together. examples/nginx.conf has the same figure."""
MAX_UPLOAD_FILES = 20_000
MAX_UPLOADED_TABLES_BYTES = 600 * MEGABYTE
"""Of those files of one request that are read into memory: all but media and a bundle."""
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
"""Of a workbook or an Inspect log, which are zip archives."""
MAX_ARCHIVE_MEMBERS = 300_000
MAX_DOCUMENT_BYTES = 100 * MEGABYTE
"""Of JSON that has to be held whole: one object, not a list or lines."""
MAX_DOCUMENT_VALUES = 15_000_000
MAX_ROWS = 3_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 40_000_000
MAX_SHEET_CELLS = 15_000_000
"""A sheet is held as a full grid, so empty cells between its corners count too."""
MAX_TEXT_CHARACTERS = 2_000_000
MAX_ROW_CHARACTERS = 10_000_000
MAX_NAME_CHARACTERS = 200
MAX_TRIAL = 10_000
MAX_NESTING = 50
MAX_TURNS = 5_000
"""Of one conversation, with each call, each result and each piece of text counted."""
MAX_PLANNED = 5_000_000
"""Of a study's ratings, and of the pairs that a number of pairs is chosen from."""

MAX_MEDIA_BYTES = 100 * MEGABYTE
"""Of one image or clip, as it comes."""
MAX_PIXELS = 25_000_000
MAX_SIDE = 16_000
MAX_SECONDS = 600
MAX_SAMPLES = 30_000_000
"""Over all channels: ten minutes of mono at 48 kHz."""
SAMPLE_RATES = range(8_000, 192_001)
MAX_MEDIA_FILES = 100_000
MAX_REWRITTEN_BYTES = 50_000 * MEGABYTE
"""These two are of one import."""

MAX_YAML_BYTES = 2 * MEGABYTE
MAX_YAML_ALIASES = 1_000
MAX_YAML_VALUES = 50_000
"""With every alias written out."""
MAX_YAML_CHARACTERS = 10_000_000
"""With every alias written out."""


def megabytes(size: int) -> str:
    return f"{size // MEGABYTE:,} MB"


def is_storable(text: str) -> bool:
    """PostgreSQL takes no NUL, and UTF-8 cannot carry half of a surrogate pair."""
    return not re.search("[\x00\ud800-\udfff]", text)


def is_printable(text: str) -> bool:
    """To Python, neither Japanese's wide space nor the joiners of Persian and Indic spelling are."""
    return re.sub("[\u3000\u200c\u200d]", "", text).isprintable()
