"""The checks on what came after launch: the log, and the answers that it binds."""

from ...protocol import events, format_v1
from ...protocol.chain import digest, first_break, salted
from ...protocol.stopping import look_sizes
from ...rubrics.sheet import round_score
from ...wording import counted
from ..archive import Failed
from ..contents import Contents
from .failing import none_of, require

AMENDMENTS = [amendment.kind for amendment in events.AMENDMENTS]
# For each step that needs one: the state that it is taken in, and the state that it leaves.
_STEPS = {
    "created": ("new", "a draft"),
    "launched": ("a draft", "open"),
    **dict.fromkeys((*AMENDMENTS, "calibrated", "calibration_waived", "look"), ("open", "open")),
    "closed": ("open", "closed with no agreement recorded"),
    "agreement": ("closed with no agreement recorded", "closed"),
    "guesses_bound": ("closed", "closed"),
    "reopened": ("closed", "open"),
    "unblinded": ("closed", "unblinded"),
    "abandoned": ("", ""),
}


def log(bundle: Contents) -> str:
    steps, stated = bundle.events, bundle.reader.manifest
    require(all(event.keys() == {*format_v1.EVENT, "hash"} for event in steps), "A step has other fields.")
    broken = first_break(steps)
    require(broken is None, f"The hash chain breaks at step {broken}.")
    require(
        (stated["head"], stated["receipt"]) == (steps[-1]["hash"], bundle.last("agreement")["hash"]),
        "The log does not have the head and the receipt that the manifest states.",
    )
    return f"The hash chain holds over {counted(len(steps), 'step')}."


def protocol(bundle: Contents) -> str:
    state = "new"
    for event in bundle.events:
        needed, following = _STEPS.get(event["kind"], (state, state))
        require(
            needed == state, f'Step {event["number"]}, "{event["kind"]}", came when the study was {state}.'
        )
        state = following
    require(state == "unblinded", f"The log ends with the study {state}.")
    launched, settings, units = bundle.last("launched")["data"], bundle.settings, bundle.derived.units
    tells = bundle.last("unblinded")["data"].get("tells", launched["tells"])
    require(
        [launched[name] for name in ("cases", "units", "raters", "ratings_per_output")]
        == [len(units), sum(map(len, units.values())), settings.raters, settings.ratings_per_output]
        and launched.get("overlap", 0) == min(settings.overlap or 0, len(units))
        and tells.keys() == {tell["kind"] for tell in bundle.plan["tells"]},
        "The log's account of the launch is not the plan's.",
    )
    unblinded, passed = bundle.last("unblinded")["data"], bundle.last("agreement")["data"]["passed"]
    forgone = not bundle.every("ratings_raised") and settings.forgoes_agreement(settings.ratings_per_output)
    require(
        (passed or forgone) != ("gate" in unblinded["overridden"])
        and bool(unblinded["override"]) == bool(unblinded["overridden"]),
        "The gate's outcome and the override at unblinding do not go together.",
    )
    if forgone:
        return "The study was closed before unblinding. Its plan declared that it would have no agreement figure."
    gate = "The gate was passed." if passed else "The gate was overridden, with a reason."
    return f"Agreement was recorded after close and before unblinding. {gate}"


def _salt(bundle: Contents) -> str:
    return str(bundle.last("unblinded")["data"].get("salt", ""))


def ratings(bundle: Contents) -> str:
    given, closed = bundle.ratings, bundle.last("closed")["data"]
    bound = salted(given.digest, _salt(bundle)) == closed["ratings_digest"]
    require(bound, "ratings.jsonl is not what the log bound at close.")
    counting = sum(not rating.excluded for rating in given.standing)
    require(counting == closed["ratings"], "The log states another number of ratings at close.")
    noun = "simulated rating" if bundle.plan["simulated"] else "rating"
    return f"The {counted(counting, noun)} and all their revisions are those that the log bound at close."


def assignments(bundle: Contents) -> str:
    replay = bundle.replay
    replay.check_coverage()
    none_of(
        (
            f"{rater} on {unit}"
            for rater, rated in bundle.ratings.rated.items()
            for unit, state in rated.items()
            if replay.seats.get(rater, {}).get(unit, ())[1:] != state
        ),
        "The plan and its amendments give no such assignment, side or exclusion",
    )
    stated, before = 0, (0, "", 0)
    for stated, row in enumerate(bundle.reader.rows("assignments.jsonl"), 1):
        held = replay.seats.get(row["rater"], {}).get(row["unit"])
        if held != (row["position"], bundle.order_in(row), row["excluded"]):
            raise Failed(f"assignments.jsonl, line {stated:,}: the plan and its amendments give another.")
        place = (len(row["rater"]), row["rater"], row["position"])
        if place <= before:
            raise Failed(f"assignments.jsonl, line {stated:,}: it is doubled or misplaced.")
        before = place
    require(stated == sum(map(len, replay.seats.values())), "assignments.jsonl lacks some assignments.")
    require(
        sum(1 for _ in replay.counting()) == bundle.last("closed")["data"]["ratings_planned"],
        "The log states another number of planned ratings at close.",
    )
    amendments = counted(len(bundle.every(*AMENDMENTS)), "amendment")
    return f"The plan and {amendments} give every assignment and exclusion, and each rating has its own."


def looks(bundle: Contents) -> str:
    taken, settings = bundle.every("look"), bundle.settings
    if not settings.stopping:
        require(not taken, "The log has a look, but the plan has none.")
        return "The plan has none."
    from ...results.looks import stops  # Loads numpy and scipy.

    sizes = look_sizes(len(bundle.plan["outputs"]))
    require(bundle.plan["looks"] == list(sizes), "The plan's looks are not those that its cases give.")
    for revisions in bundle.ratings.revisions.values():
        after = [0, *(each.after_look for each in revisions), len(taken)]
        require(
            after == sorted(after),
            "A rating came after a look that the log lacks, or after its own revision.",
        )
    for number, event in enumerate(taken, 1):
        logged, name = event["data"], f"Look {number}, at step {event['number']},"
        planned = number <= len(sizes) and (logged["look"], logged["cases"]) == (number, sizes[number - 1])
        require(planned, f"{name} is not the one that was planned.")
        then = bundle.at_look(number)
        require(logged["seal"] == then.seal(bundle.secret), f"{name} was taken on other ratings.")
        stop = stops(then, settings, bundle.plan["baseline"] or None, number)
        decision = "stop" if stop else "continue"
        require(
            logged["decision"] == decision, f'{name} must say "{decision}" on the ratings as they then stood.'
        )
        closed = event is taken[-1] and bundle.events[event["number"]]["kind"] == "closed"
        require(closed or not stop, f"{name} said stop, but the study went on.")
    return f"{counted(len(taken), 'look')}, taken again on the ratings as they then stood, gave the logged decisions."


def calibration(bundle: Contents) -> str:
    round_, given = bundle.settings.calibration, bundle.calibration
    if round_ is None:
        require(not given, "calibration.jsonl has answers, but the plan has no calibration.")
        return "The plan has none."
    admitted = {event["data"]["rater"] for event in bundle.every("calibration_waived")}
    for event in bundle.every("calibrated"):
        rater, size = event["actor"], len(round_.items)
        steps = enumerate(round_.items, (event["data"]["attempt"] - 1) * size)
        score = round_score(bundle.rubric, ((item, given[rater, step]) for step, item in steps))
        require(
            f"{score:.3f}" == event["data"]["score"] and score >= round_.pass_mark - 1e-9,
            f"The calibration answers of {rater} do not give the logged pass.",
        )
        admitted.add(rater)
    none_of(sorted(bundle.ratings.rated.keys() - admitted), "Rated without calibration or a waiver")
    return "Everyone who rated had passed, or had a logged waiver."


def guesses(bundle: Contents) -> str:
    after_stop = (
        any(look["data"]["decision"] == "stop" for look in bundle.every("look")) and bundle.settings.guesses
    )
    kind, when = ("guesses_bound", "unblinding") if after_stop else ("closed", "close")
    bound = bundle.last(kind)["data"]["guesses_digest"]
    salt = _salt(bundle) if bundle.settings.guesses and not after_stop else ""
    require(
        salted(digest(bundle.guesses), salt) == bound, f"guesses.jsonl is not what the log bound at {when}."
    )
    return f"{counted(len(bundle.guesses), 'guess', 'guesses')}, as the log bound them at {when}."


def adjudications(bundle: Contents) -> str:
    bound = bundle.last("unblinded")["data"]["adjudications_digest"]
    require(digest(bundle.adjudications) == bound, "adjudications.jsonl is not what the log bound.")
    return f"{counted(len(bundle.adjudications), 'ruling')}, as the log bound them at unblinding."


def published_receipt(bundle: Contents, given: str) -> str:
    steps = [event["number"] for event in bundle.events if event["hash"] == given]
    require(
        steps and first_break(bundle.events[: steps[0]]) is None, "No unbroken log leads to this receipt."
    )
    closed = bundle.last("agreement")["number"]
    require(
        steps[0] >= closed,
        f"It is the hash of step {steps[0]}, but ratings could change until step {closed}. Ask for the last one.",
    )
    later = len(bundle.events) - steps[0]
    rest = f" It does not cover the {counted(later, 'later step')}." if later else ""
    return f"The log up to step {steps[0]}, and with it every rating, is as was published.{rest}"
