"""A study's exports, read back."""

import csv
import io

from evaluations.analysis import exports
from evaluations.analysis.closing import close
from evaluations.core.reading.source import Source
from evaluations.core.tables.judgements import read_judgements
from runs.studies.unblinding import unblind


def exported(study, name):
    return b"".join(exports.export_blocks(study, name))


def rows(study, name):
    return list(csv.DictReader(io.StringIO(exported(study, name).decode("utf-8-sig"), newline="")))


def table(study, name):
    return read_judgements(Source(name, exported(study, name)))


def finish(study, by):
    close(study, by=by)
    unblind(study, by=by, override="A test.")
