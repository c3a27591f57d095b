"""In which order a set of outputs stands, each time that it is shown.

An order is a row of a Latin square, in which each output takes each place once. So the places come out even for
whoever gets each row equally often. Squares are secret and many: within one, whoever recognises one system's
output would know from its place where the others stand.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, count, islice

from ..canonical import Keyed
from .sides import Showing, left_systems

Raters = Mapping[str, Sequence[str]]
"""Each unit's seats."""
Block = list[tuple[str, str]]
"""Each seat and unit."""
Row = list[int]
"""The outputs from left to right."""
Square = list[Row]

CHOICE = 32
MIXING = 12
LARGEST_CYCLIC = 4
"""Up to this size there are no irregular squares."""


def balanced_orders(
    raters: Raters, size: int, secret: Keyed, *, trials: bool = False
) -> Iterator[tuple[str, str, Row]]:
    """For units of the same systems, each seat and unit with its order.

    Where all have the same seats and no trials, the places are even for each unit too. Otherwise who rates a unit
    has no say in its square: that is no secret, so each set of seats would be an equation.
    """
    name, units = min(raters), {unit: raters[unit] for unit in secret.shuffled(raters, "blocks/v1")}
    if len(set(map(frozenset, raters.values()))) == 1 and not trials:
        return _in_step(list(units), secret.shuffled(raters[name], "turns/v1", name), size, secret)
    squares = _any_squares(size, secret, name, [list(range(size))])
    if size == 2:
        return _together(units, next(squares), secret)
    return _seat_by_seat(units, size, squares, secret, mix=trials)


def _in_step(
    units: Sequence[str], seats: Sequence[str], size: int, secret: Keyed
) -> Iterator[tuple[str, str, Row]]:
    """Each unit has one row, whose places each seat rearranges in a way of its own, the same in every unit.

    So many seats' orders say no more than one's. If seats took turns at a square's rows, how two orders of a unit
    differ would find the other units that have those rows, and so which of their outputs share a system.
    """
    ways = _ways(size, secret, min(units))
    squares = _any_squares(size, secret, min(units), ways[: len(seats)])
    whole_units, whole_seats = len(units) - len(units) % size, len(seats) - len(seats) % size
    for number, (unit, row) in enumerate(zip(units, chain.from_iterable(squares), strict=False)):
        for turn, seat in enumerate(seats if number < whole_units else seats[:whole_seats]):
            yield seat, unit, [row[place] for place in ways[turn % size]]
    # Only turns at one square keep the units and seats that are left over even, each and all together.
    yield from _together(dict.fromkeys(units[whole_units:], seats[whole_seats:]), next(squares), secret)


def _ways(size: int, secret: Keyed, name: str) -> Square:
    """A square of places. Under those up to four, of any two outputs each still comes earlier as often as the other."""
    places = list(range(size))
    if size > LARGEST_CYCLIC:
        return next(_irregular_squares(size, secret, f"{name} ways", [places]))
    return [[(place + turn) % size if size % 2 else place ^ turn for place in places] for turn in places]


def _any_squares(size: int, secret: Keyed, name: str, ways: Square) -> Iterator[Square]:
    """`ways` are those in which their rows will be shown."""
    if size > LARGEST_CYCLIC:
        return _irregular_squares(size, secret, name, ways)
    return _squares(size, secret, name)


def _squares(size: int, secret: Keyed, name: str) -> Iterator[Square]:
    """In them, of any two outputs each comes earlier as often as the other. An odd size needs two for that."""
    for number in count():
        steps = secret.shuffled(range(size), "steps/v1", name, number, name=str)
        place = [steps.index(step) for step in range(size)]
        earlier = (sum(place[step - gap] < place[step] for step in range(size)) for gap in range(1, size))
        if all(abs(2 * times - size) <= 1 for times in earlier):
            outputs = secret.shuffled(range(size), "square/v1", name, number, name=str)
            square = [[outputs[(row + step) % size] for step in steps] for row in range(size)]
            yield square
            if size % 2:
                yield [row[::-1] for row in square]


def _irregular_squares(size: int, secret: Keyed, name: str, ways: Square) -> Iterator[Square]:
    """No row follows from another. A few recognised outputs would find a row's shift or mirror image, and name the rest.

    Each stands the way round that does more to let, of any two outputs, each come earlier as often as the other.
    """
    earlier = Counter[tuple[int, int]]()

    def pairs(square: Square) -> list[tuple[int, int]]:
        return [
            (row[one], row[other]) for way in ways for one, other in combinations(way, 2) for row in square
        ]

    for number in count():
        square = Square()
        for line in range(size):
            places = secret.shuffled(range(size), "places/v1", name, number, line, name=str)
            outputs = secret.shuffled(range(size), "outputs/v1", name, number, line, name=str)
            square.append(_next_row(square, places, outputs))
        mirrored = [row[::-1] for row in square]
        square = min(
            square, mirrored, key=lambda own: sum(earlier[a, b] - earlier[b, a] for a, b in pairs(own))
        )
        earlier.update(pairs(square))
        yield square


def _next_row(square: Square, places: Sequence[int], outputs: Sequence[int]) -> Row:
    """Each place takes an output that it has not had, if need be from one that can take another. One always can."""
    had = [{row[place] for row in square} for place in range(len(places))]
    place_of: dict[int, int] = {}

    def fill(place: int, tried: set[int]) -> bool:
        for output in outputs:
            if output not in had[place] and output not in tried:
                tried.add(output)
                if output not in place_of or fill(place_of[output], tried):
                    place_of[output] = place
                    return True
        return False

    for place in places:
        fill(place, set())
    return sorted(place_of, key=place_of.__getitem__)


def _mixed(rows: list[Row], secret: Keyed, seat: str) -> list[Row]:
    """Two rows at a time trade some of their outputs, each in its place. No count changes, and no square is left.

    A rater may see which trials are alike. By those patterns they would find the rows of a square.
    """
    rows = [list(row) for row in rows]
    for turn in range(MIXING):
        order = secret.shuffled(range(len(rows)), "mix/v1", seat, turn, name=str)
        for one, other in zip(order[::2], order[1::2], strict=False):
            _trade(rows[one], rows[other], int(secret("trade/v1", seat, turn, one), 16))
    return rows


def _trade(one: Row, other: Row, coins: int) -> None:
    """A coin for each least set of places in which both have the same outputs."""
    place_of = {output: place for place, output in enumerate(one)}
    while place_of:
        coins, heads = divmod(coins, 2)
        place = place_of.pop(min(place_of))
        while place >= 0:
            output = other[place]
            if heads:
                one[place], other[place] = output, one[place]
            place = place_of.pop(output, -1)


def _together(raters: Raters, square: Square, secret: Keyed) -> Iterator[tuple[str, str, Row]]:
    block, rows, name = [], [], min(raters, default="")
    for first, unit in enumerate(raters):
        for turn, seat in enumerate(secret.shuffled(raters[unit], "turns/v1", name)):
            block.append((seat, unit))
            rows.append((first + turn) % len(square))
    for (seat, unit), row in zip(block, _evened(block, rows, len(square), secret), strict=True):
        yield seat, unit, square[row]


def _seat_by_seat(
    raters: Raters, size: int, squares: Iterator[Square], secret: Keyed, *, mix: bool
) -> Iterator[tuple[str, str, Row]]:
    """Even for each seat and over them all. A unit takes, of a seat's rows, the one least like its others."""
    units, stood = defaultdict[str, list[str]](list), defaultdict[str, Counter[tuple[int, int]]](Counter)
    for unit, seats in raters.items():
        for seat in seats:
            units[seat].append(unit)
    shared, dealt = Square(), 0
    for seat in secret.shuffled(units, "turns/v1"):
        whole, over = divmod(len(units[seat]), size)
        rows = [row for square in islice(squares, whole) for row in square]
        if over and dealt % size == 0:
            shared = next(squares)
        rows += [shared[(dealt + number) % size] for number in range(over)]
        dealt += over
        rows = _mixed(rows, secret, seat) if mix else rows
        # The last to choose takes what is left, so the units with most raters so far choose first.
        for unit in sorted(units[seat], key=lambda unit: -stood[unit].total()):
            row = rows.pop(_least_like(rows, stood[unit]))
            stood[unit].update(enumerate(row))
            yield seat, unit, row


def _least_like(rows: Sequence[Row], stood: Counter[tuple[int, int]]) -> int:
    """The index of one of the last rows. To weigh them all takes quadratic time."""
    weighed = []
    for index in islice(reversed(range(len(rows))), CHOICE):
        if not (repeats := sum(map(stood.__getitem__, enumerate(rows[index])))):
            return index
        weighed.append((repeats, index))
    return min(weighed)[1]


def _evened(block: Block, rows: list[int], size: int, secret: Keyed) -> list[int]:
    """Two rows at a time are dealt again as a pair's sides are. That never leaves a count less even."""
    while uneven := _uneven(block, rows, size):
        for one, other in sorted(uneven):
            own = [index for index, row in enumerate(rows) if row in (one, other)]
            showings = [Showing(*block[index], str(one), str(other)) for index in own]
            for index, row in zip(own, left_systems(showings, secret), strict=True):
                rows[index] = int(row)
    return rows


def _uneven(block: Block, rows: Sequence[int], size: int) -> set[tuple[int, int]]:
    """The rarest and the most common row of each seat, each unit and the whole, where they differ by two."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * size)
    for (seat, unit), row in zip(block, rows, strict=True):
        for whose in (seat, unit, ""):
            counts[whose][row] += 1
    ends = ((own.index(min(own)), own.index(max(own))) for own in counts.values() if max(own) - min(own) > 1)
    return {(min(pair), max(pair)) for pair in ends}
