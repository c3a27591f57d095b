import pytest

from benchmarks.alternate import report
from benchmarks.compare import Work, rows

WORK = Work(outputs=10_000, raters=20, attempts=1)
USUAL = {row.key: 2.0 for row in rows(WORK)} | {"sqlite errors": 0}


def test_one_slow_run_in_three_does_not_make_a_figure_worse():
    after = [USUAL | {"idle": megabytes} for megabytes in (2.1, 9.0, 2.0)]
    table, any_worse = report(WORK, [USUAL] * 3, after)
    assert "Idle memory, MB | 2.00 (2.00 to 2.00) | 2.10 (2.00 to 9.00) | 1.05 |" in table
    assert not any_worse


@pytest.mark.quick
def test_a_longer_time_a_lower_rate_and_a_first_error_are_worse():
    after = USUAL | {"export": 3.0, "sqlite rate": 1.0, "postgres rate": 4.0, "sqlite errors": 1}
    table, any_worse = report(WORK, [USUAL], [after])
    assert any_worse
    assert [line.split(" | ")[::3] for line in table.splitlines() if "worse" in line] == [
        ["| SQLite, 20 raters: ratings a second", "2.00, **worse** |"],
        ["| SQLite, 20 raters: errors", "inf, **worse** |"],
        ["| Export of 30,000 ratings, s", "1.50, **worse** |"],
    ]
