import json
import os
import subprocess
import sys

import numpy as np
import pytest

from evaluations import core

# New is 1, 2 and 3 points ahead, and the two raters agree throughout.
ROWS = [
    {"case_id": f"00{case}", "system": system, "rater": rater, "dimension": "depth", "value": value}
    for case in (1, 2, 3)
    for system, value in (("old", 1), ("new", 1 + case))
    for rater in "xy"
]


def python(code, *args):
    env = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO")}
    done = subprocess.run([sys.executable, "-c", code, *args], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.slow
def test_the_whole_surface_works_without_django(tmp_path):
    (file := tmp_path / "ratings.json").write_text(json.dumps(ROWS))
    code = """
import sys
from evaluations.core import *
ratings = read_ratings(sys.argv[1])
print(read_table(sys.argv[1]).column("case_id")[0], agreement(ratings)["depth"].alpha)
print(compare(ratings, baseline="old").dimensions["depth"].pairs[0].difference, "django" in sys.modules)
"""
    assert python(code, file) == ["001", "1.0", "2.0", "False"]


def test_importing_the_errors_loads_nothing_else():
    code = (
        "import sys, evaluations.core.errors; print(*(m for m in sys.modules if m.startswith('evaluations')))"
    )
    assert sorted(python(code)) == ["evaluations", "evaluations.core", "evaluations.core.errors"]


def test_rows_may_hold_numpys_numbers_and_nan_for_no_answer():
    rows = [row | {"value": np.int64(row["value"])} for row in ROWS]
    rows.append(ROWS[0] | {"rater": "z", "value": np.float64("nan")})
    assert core.agreement(rows)["depth"].ratings == 12
    renamed = [{"who" if key == "rater" else key: value for key, value in row.items()} for row in ROWS]
    assert core.read_ratings(renamed, columns={"who": "rater"}).scores == core.read_ratings(ROWS).scores


def test_what_cannot_be_used_is_refused(tmp_path):
    (junk := tmp_path / "junk.zip").write_text("junk")
    for attempt in (
        lambda: core.agreement(ROWS, level="odd"),
        lambda: core.agreement(["case_id", "system"]),
        lambda: core.compare(ROWS, baseline="none"),
        lambda: core.read_table(tmp_path / "none.csv"),
        lambda: core.verify_bundle(tmp_path / "none.zip"),
        lambda: core.verify_bundle(junk),
    ):
        with pytest.raises(core.Refused):
            attempt()
    assert not hasattr(core, "agrement") and set(core.__all__) <= set(dir(core))
