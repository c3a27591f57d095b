"""The checks that the published figures are those which the ratings give."""

from .. import recomputing
from ..archive import release
from ..contents import Contents
from ..replication import beside
from .failing import none_of, require


def agreement(bundle: Contents) -> str:
    logged, settings = bundle.last("agreement")["data"], bundle.settings
    alphas = {key: None if alpha is None else float(alpha) for key, alpha in logged["alpha"].items()}
    computed = {key: each["alpha"] for key, each in bundle.computed["agreement"]["dimensions"].items()}
    none_of(recomputing.differences(alphas, computed, same_release=True), "The logged alpha of")
    require(
        (logged["primary"], float(logged["threshold"]), logged["passed"])
        == (settings.primary, settings.agreement_gate, bundle.recomputed.primary_agreement.passes),
        "The logged gate is not the one that the plan and the ratings give.",
    )
    return "The ratings give the alphas that were logged before unblinding."


def results(bundle: Contents) -> str:
    published, computed = dict(bundle.results), dict(bundle.computed)
    caveats, dimensions = " ".join(published.pop("caveats")), computed["dimensions"]
    original = bundle.every("original_revealed")
    computed["replication"] = (
        beside(original[-1]["data"], dimensions, bundle.settings.primary) if original else None
    )
    computed["simulated"] = bundle.plan["simulated"]
    stated = bundle.reader.manifest
    same = (stated["release"], stated["methods"]) == (release(), recomputing.METHODS)
    none_of(recomputing.differences(published, computed, same_release=same), "In results.json")
    reasons = [event["data"]["reason"] for event in bundle.every("exposure_overridden")]
    require(
        all(reason in caveats for reason in [*reasons, bundle.last("unblinded")["data"]["override"]]),
        "The caveats in results.json leave out an override that the log has.",
    )
    wording = "" if same else " Another release wrote the bundle, so its sentences were not compared."
    return f"Every figure was computed again, and agrees to {recomputing.TOLERANCE:g}.{wording}"


def report(bundle: Contents) -> str:
    shown = bundle.reader.whole("report.html").decode()
    none_of(recomputing.strays(shown, bundle.results), "report.html shows what results.json does not")
    return "Its headline and the decimals in its tables are in results.json."
