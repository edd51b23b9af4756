"""Works out from ordinary rollouts what the bytes of a console's memory are for, in any game."""

from itertools import pairwise
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from goexplore.options import Options
from goexplore.representations.traces import MAX_STEPS, Steps, Trace

Address = Annotated[int, Field(ge=0, lt=128)]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]

MAX_STRIDE = 16
"""A position moves at most this far in a step."""
JUMP = 32
"""A position that moves further than this has entered another area."""
CALM_RATE = 0.02
UPHEAVAL_BYTES = 12
FORK_STEPS = 12
AREA_BYTES = 4
STEPS_PER_NOISY_CHANGE = 1000
STEPS_PER_COUNT = 25
MIN_STEPS_PER_CELL = 6
MIN_CELLS = 40
_MIXERS = np.random.default_rng(0).integers(2**63, size=128, dtype=np.uint64)


class Layout(Options):
    """The bytes that make up a key."""

    position: list[tuple[Address, Annotated[int, Field(ge=1, le=256)]]]
    """Coordinates that the player controls, each with the size of a cell along it."""
    area: list[Address] = Field(default_factory=list)
    """Bytes that change when the position jumps, such as a room number."""
    context: list[Address] = Field(default_factory=list)
    """Bytes that change with rewards or count one way, such as an inventory."""
    quiet: list[Address] = Field(default_factory=list)
    """Bytes that hardly ever change, and so are news when they do."""
    ignored: list[Address] = Field(default_factory=list)
    """Bytes that have been caught changing for no reason. They are never quiet again."""


def fit_layout(traces: list[Trace], old: Layout | None) -> Layout | None:
    """A layout that suits `traces`, or the old one if they show no position."""
    steps = Steps(traces)
    position = _find_position(steps, _control(traces), old)
    if not position:
        return old
    old = old or Layout(position=[])
    coordinates = [address for address, _ in position]

    jumps = _jumps(steps, coordinates)
    is_crossing = steps.near(jumps)
    is_rewarded = steps.near(steps.rewards > 0) & ~is_crossing
    # At a trace's ends, the cause of a change may lie just outside it.
    is_plain = ~is_crossing & ~is_rewarded & (steps.since_start > 1) & (steps.until_end > 1)
    changes = steps.changes.sum(axis=0)
    crossing, rewarded, plain = (
        steps.changes[rows].sum(axis=0) for rows in (is_crossing, is_rewarded, is_plain)
    )

    is_clock = _clocks(steps, steps.length) | _clocks(steps, steps.origin << 16 | steps.since_start)
    is_clock &= plain > crossing + rewarded
    is_ignored = _mask(old.ignored)
    is_ignored |= (plain > max(4, len(steps) / STEPS_PER_NOISY_CHANGE)) & (plain > 0.3 * changes)
    is_counter = _counters(steps)
    is_usable = (~is_ignored | is_counter) & ~is_clock & ~_mask(coordinates)

    area = _find_area(steps, jumps, is_usable & (rewarded <= 0.01 * crossing) & (crossing >= plain), old)
    flickers = (steps.changes[1:] & steps.changes[:-1]).sum(axis=0) > 0.3 * changes
    is_usable &= ~flickers & ~_mask(area)
    is_scenery = crossing > rewarded + plain + _mask(old.context) * 8
    is_context = is_usable & (((rewarded > 0) | _mask(old.context)) & ~is_scenery | is_counter)
    layout = Layout(
        position=position,
        area=area,
        context=_addresses(is_context),
        quiet=_addresses(is_usable & ~is_context & ~is_scenery),
        ignored=_addresses(is_ignored),
    )
    layout = _with_fitting_detail(layout, steps)
    has_same_keys = layout.model_dump(exclude={"ignored"}) == old.model_dump(exclude={"ignored"})
    return old if has_same_keys else layout


def _control(traces: list[Trace]) -> Numbers:
    """How often each byte comes to differ between two rollouts from one state."""
    forks = [trace.memory[: FORK_STEPS + 1] for trace in sorted(traces, key=lambda trace: trace.memory[0])]
    differences = []
    for first, second in pairwise(forks):
        if first[0] == second[0]:
            shared = min(len(first), len(second))
            left, right = (np.frombuffer(b"".join(fork[:shared]), np.uint8) for fork in (first, second))
            differences.append((left != right).reshape(shared, -1).any(axis=0))
    control: Numbers = np.mean(differences, axis=0) if differences else np.zeros(128)
    return control


def _distinct_values(steps: Steps) -> NDArray[np.intp]:
    return np.array([np.count_nonzero(np.bincount(values)) for values in steps.after.T])


def _find_position(steps: Steps, control: Numbers, old: Layout | None) -> list[tuple[int, int]]:
    """The two controlled bytes that move most like coordinates: smoothly, both ways, over many values."""
    moves, changes = steps.moves, steps.changes.sum(axis=0) + 1
    is_stride = steps.changes & (abs(moves) <= MAX_STRIDE)
    turns = moves[1:] * moves[:-1]
    rises = (moves > 0).sum(axis=0) / changes
    # Fractions and animation counters overflow; coordinates stay on the screen.
    overflows = (is_stride & ((steps.after > steps.before) != (moves > 0))).sum(axis=0)
    values = _distinct_values(steps)
    merit = (
        control
        * (is_stride.sum(axis=0) / changes) ** 4
        * ((turns > 0).sum(axis=0) / (changes + 20))
        * (1 - (turns < 0).sum(axis=0) / changes)
        * np.clip(4 * np.minimum(rises, 1 - rises), 0.1, 1)
        * np.minimum(values / 48, 1)
        * np.where(overflows > 1, 0.3, 1)
    )
    sizes = dict(old.position) if old else {}
    # A young fit is a guess, but a settled one should not give way to whatever one room makes look better.
    merit[list(sizes)] *= 1.2 + len(steps) / MAX_STEPS

    chosen: list[int] = []
    for address in np.argsort(-merit, kind="stable").tolist():
        if len(chosen) == 2 or merit[address] < max(0.02, 0.1 * merit.max()):
            break
        if not any(_is_copy(moves[:, address], moves[:, other]) for other in chosen):
            chosen.append(address)

    position = []
    for address in sorted(chosen):
        stride = abs(moves[is_stride[:, address], address]).mean()
        wanted = np.clip(max(2.3 * stride, values[address] / 8), 4, 16)
        is_near_enough = address in sizes and 0.6 < wanted / sizes[address] < 1.6
        position.append((address, sizes[address] if is_near_enough else 2 ** round(np.log2(wanted))))
    return position


def _is_copy(moves: NDArray[np.int16], others: NDArray[np.int16]) -> bool:
    is_moving = moves != 0
    is_in_step = (is_moving == (others != 0)).mean() > 0.85
    return bool(is_in_step and (abs(moves) == abs(others))[is_moving].mean() > 0.6)


def _jumps(steps: Steps, coordinates: list[int]) -> Mask:
    """Steps into another area: the position leaps, or many calm bytes change at once without a reward."""
    travel = steps.after[:, coordinates].astype(int) - steps.before[:, coordinates]
    is_calm = steps.changes.mean(axis=0) < CALM_RATE
    is_upheaval = (steps.changes[:, is_calm].sum(axis=1) >= UPHEAVAL_BYTES) & ~steps.near(steps.rewards != 0)
    jumps: Mask = (abs(travel) > JUMP).any(axis=1) | is_upheaval
    return jumps


def _clocks(steps: Steps, times: NDArray[np.intp]) -> Mask:
    """Bytes that, whenever they change, do so in every step with the same time."""
    order = np.argsort(times, kind="stable")
    _, firsts, routes = np.unique(times[order], return_index=True, return_counts=True)
    # Byte by byte, since a table of all their counts would double the worker's memory.
    counts = (np.add.reduceat(changes, firsts, dtype=np.int64) for changes in steps.changes[order].T)
    return np.array([count @ (count - 1) > 0.8 * (count @ (routes - 1)) + 4 for count in counts])


def _counters(steps: Steps) -> Mask:
    """Bytes that count slowly in one direction."""
    changes, rises = steps.changes.sum(axis=0), (steps.moves > 0).sum(axis=0)
    is_one_way = np.minimum(rises, changes - rises) <= 0.05 * changes
    is_gradual = (abs(steps.moves) > MAX_STRIDE).sum(axis=0) < 0.1 * changes
    is_counter: Mask = is_one_way & is_gradual & (changes > 3) & (changes < len(steps) / STEPS_PER_COUNT)
    return is_counter


def _find_area(steps: Steps, jumps: Mask, is_candidate: Mask, old: Layout) -> list[int]:
    """The bytes that change at most jumps. Several are kept, since any one may give two areas one value."""
    around = np.clip(np.flatnonzero(jumps)[:, None] + np.arange(-2, 3), 0, len(steps) - 1)
    covered = steps.changes[around].any(axis=1).sum(axis=0)
    is_precise = is_candidate & (covered >= 0.5 * steps.changes.sum(axis=0))
    covered *= is_precise
    is_leading = (covered > 0) & (covered >= 0.85 * covered.max())
    # An earlier choice stands until it is shown to be wrong, since these traces may cross few doorways.
    is_standing = _mask(old.area) & is_precise
    values = _distinct_values(steps)
    by_variety = np.argsort(-values - is_standing / 2, kind="stable")
    # A byte with far fewer values than there are areas tells something else, such as the way in.
    by_variety = by_variety[values[by_variety] > 0.85 * values[is_leading].max(initial=0)]
    area = by_variety[is_leading[by_variety]][:AREA_BYTES], by_variety[is_standing[by_variety]][:AREA_BYTES]
    addresses: list[int] = np.union1d(*area).tolist()
    return addresses


def _keys(memories: NDArray[np.uint8], addresses: list[int]) -> NDArray[np.uint64]:
    """A hash of the bytes at `addresses` that is a sum over them, so that one can be added or taken away."""
    keys: NDArray[np.uint64] = memories[:, addresses] @ _MIXERS[addresses]
    return keys


def _with_fitting_detail(layout: Layout, steps: Steps) -> Layout:
    """Drop the busiest bytes while too many steps make a cell; add the calmest while there are too few."""
    context, quiet = list(layout.context), list(layout.quiet)
    used = [*layout.area, *context, *quiet]
    keys = _keys(steps.after, used)
    for address, size in layout.position:
        keys += steps.after[:, address].astype(np.uint64) // size * _MIXERS[address]

    changes = steps.changes.sum(axis=0)
    by_calm = [address for address in np.argsort(changes, kind="stable").tolist() if changes[address]]
    for address in reversed([address for address in by_calm if address in context or address in quiet]):
        if (cells := len(np.unique(keys))) <= max(len(steps) / MIN_STEPS_PER_CELL, 4 * MIN_CELLS):
            break
        # Bytes that change together add nothing one by one, so only rarity can excuse a byte.
        if changes[address] > cells / 30:
            keys -= _keys(steps.after, [address])
            (context if address in context else quiet).remove(address)
    for address in [address for address in by_calm if address not in {*used, *dict(layout.position)}]:
        if len(np.unique(keys)) >= min(MIN_CELLS, len(steps) / 100):
            break
        keys += _keys(steps.after, [address])
        quiet.append(address)
    return layout.model_copy(update={"context": context, "quiet": sorted(quiet)})


def _mask(addresses: list[int]) -> Mask:
    return np.isin(np.arange(128), addresses)


def _addresses(mask: Mask) -> list[int]:
    addresses: list[int] = np.flatnonzero(mask).tolist()
    return addresses
