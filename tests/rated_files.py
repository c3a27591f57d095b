"""Small files of ratings as other tools write them. The texts are model-written, and the ratings simulated."""

import csv
import io
import json

from evaluations.core.reading.source import Source


def table(name, *rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return Source(name, text.getvalue().encode())


def text(name, *lines):
    return Source(name, "\n".join(lines).encode() + b"\n")


def result(control, kind, to="output", **value):
    return {"from_name": control, "to_name": to, "type": kind, "value": value}


def annotation(who, *results, **more):
    return {"completed_by": who, "result": list(results), "was_cancelled": False, "lead_time": 12.5} | more


def label_studio(*tasks):
    exported = [{"id": n, "data": data, "annotations": given} for n, (data, given) in enumerate(tasks, 1)]
    return Source("export.json", json.dumps(exported).encode())


STARS = {"old": [(2, 3), (1, 2), (3, 3)], "new": [(4, 5), (4, 4), (2, 5)]}
"""Of two raters, in three cases. The means are 14/6 and 24/6."""


def starred():
    return label_studio(
        *(
            (
                {
                    "question": f"Question {n}?",
                    "model": system,
                    "response": f"The {system} answer {n}",
                    "topic": "ab"[n % 2],
                },
                [
                    annotation(
                        who,
                        result("stars", "rating", rating=stars),
                        result("why", "textarea", text=["Fine."]),
                    )
                    for who, stars in zip((7, 8), pair, strict=True)
                ],
            )
            for system, cases in STARS.items()
            for n, pair in enumerate(cases, 1)
        )
    )


def mqm(*rows):
    header = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity"
    return text("mqm.tsv", header, *("\t".join([row[0], "news", "1", *row[1:]]) for row in rows))


ERRORS = mqm(
    ("A", "1", "rater1", "Good day", "<v>Gute</v> Tag", "Fluency/Grammar", "Minor"),
    ("A", "1", "rater1", "Good <v>day</v>", "Gute Tag", "Accuracy/Omission", "Major"),
    ("A", "1", "rater2", "Good day", "Gute Tag<v> </v>", "Fluency/Punctuation", "Minor"),
    ("A", "1", "rater2", "Good day", "Gute Tag", "Found", "HOTW-test"),
    ("B", "1", "rater1", "Good day", "Guten Tag", "No-error", "No-error"),
    ("B", "1", "rater2", "<v>Good</v> day", "Guten Tag", "Source issue", "Major"),
    ("A", "2", "rater1", '"Go", she said', '<v>"Xq", sagte</v> sie', "Non-translation!", "Major"),
    ("A", "2", "rater2", '"Go", she said', '"Xq", sagte sie', "No-error", "No-error"),
    ("B", "2", "rater1", '"Go", she said', '"Geh", <v>sagt</v> sie', "Fluency/Grammar", "Minor"),
    ("B", "2", "rater2", '"Go", she said', '"Geh", sagt sie', "No-error", "No-error"),
)
"""A has (6 + 0.1) / 2 and 25 / 2, and B has 0 and 1 / 2."""

QUALTRICS = table(
    "survey.csv",
    ["StartDate", "Status", "ResponseId", "Q1", "Q2", "Q3", "Q4"],
    ["Start Date", "Response Type", "Response ID", "First", "Second", "Third", "Fourth"],
    [
        json.dumps({"ImportId": name})
        for name in ("startDate", "status", "_recordId", "QID1", "QID2", "QID3", "QID4")
    ],
    ["2026-01-05", "1", "R_0", "1", "1", "1", "1"],
    ["2026-01-05", "0", "R_1", "2", "4", "1", "5"],
    ["2026-01-06", "0", "R_2", "3", "4", "2", ""],
)
QUESTIONS = {"Q1": ("s1", "old"), "Q2": ("s1", "new"), "Q3": ("s2", "old"), "Q4": ("s2", "new")}
