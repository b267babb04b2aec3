"""Tell totals and subtotals from units, by their counts.

A total is a row whose counts are the sum of the block just above or below it. Among small counts that
happens by chance about once in a hundred rows, so it is believed only where the row's label says so, or
where such blocks fill the table in a way that chance would not.

Each total that is found then stands for its block, so that the totals of totals are found in turn.
"""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from math import lgamma, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shrinkage.core.arrays import BoolArray, FloatArray, IntArray

_MOST_LEVELS = 6
_CHANCE = 0.01  # a pattern is believed if chance would produce it less often than this
_SMALL_COUNT = 30  # publishers withhold counts below about this


class Label(IntEnum):
    """How strongly a row's text suggests a total."""

    NONE = 0
    HINT = 1  # "All schools", which "All Saints" resembles
    WORD = 2  # "Total Science", which "Total Quality Management" resembles
    PLAIN = 3  # "Total", "Science total", or no id at all


@dataclass(frozen=True)
class Lines:
    """Rows in the order in which they are searched. A count that is not known is NaN.

    The true successes lie within `slack` of `successes`, and the true trials within `trial_slack`.
    `first` and `last` are the spreadsheet rows that a line stands for; a gap between lines is an empty row.
    """

    row: IntArray
    successes: FloatArray
    trials: FloatArray
    slack: FloatArray
    trial_slack: FloatArray
    hidden: BoolArray
    label: NDArray[np.int8]
    kept: BoolArray
    first: IntArray
    last: IntArray
    is_total: BoolArray

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: Any) -> "Lines":
        return Lines(*(getattr(self, column.name)[rows] for column in fields(self)))

    def reversed(self) -> "Lines":
        lines = self.take(slice(None, None, -1))
        return replace(lines, first=-lines.last, last=-lines.first)


class Block(NamedTuple):
    """The total is the line at one end of `lines[start:stop]`."""

    total: int
    start: int
    stop: int


def find_totals(lines: Lines) -> list[int]:
    """The `row` of each total. One whose whole block is filtered out is not among them: it was asked for."""
    found: list[int] = []
    blocks = _repeated_pattern(lines) or _vouched_for(lines)
    for _ in range(_MOST_LEVELS):
        if not blocks:
            break
        lines, totals = _collapse(lines, blocks)
        found += totals
        blocks = _vouched_for(lines)
    return found


def _collapse(lines: Lines, blocks: list[Block]) -> tuple[Lines, list[int]]:
    total, start, stop = np.array(blocks).T
    kept_members = _between(lines.kept, start, stop) - lines.kept[total]
    first, last, kept, is_total = (
        lines.first.copy(),
        lines.last.copy(),
        lines.kept.copy(),
        lines.is_total.copy(),
    )
    first[total], last[total], is_total[total] = lines.first[start], lines.last[stop - 1], True
    kept[total] |= kept_members > 0
    depth = np.bincount(start, minlength=len(lines) + 1) - np.bincount(stop, minlength=len(lines) + 1)
    remaining = np.cumsum(depth)[:-1] == 0
    remaining[total] = True
    collapsed = replace(lines, first=first, last=last, kept=kept, is_total=is_total).take(remaining)
    return collapsed, lines.row[total[kept_members > 0]].tolist()


def _between(values: NDArray[Any], start: IntArray, stop: IntArray) -> NDArray[Any]:
    """sum(values[start:stop]) for each pair."""
    running = np.concatenate(([0], np.cumsum(values)))
    return running[stop] - running[start]


def _longest_block(lines: Lines, at: IntArray) -> IntArray:
    """Where the lines after each of these stop fitting into its trials."""
    running = np.cumsum(np.nan_to_num(lines.trials))
    return np.searchsorted(running, running[at] + lines.trials[at], side="right")


class _Sums:
    """How the lines `at` compare with the lines that follow them, up to `stop`."""

    def __init__(self, lines: Lines, at: IntArray, stop: IntArray) -> None:
        def block(values: NDArray[Any]) -> NDArray[Any]:
            return _between(values, at + 1, stop)

        trials = np.nan_to_num(lines.trials)
        # A hidden unit's successes may not decide anything, even whether another row is a total.
        open_ended = np.isnan(lines.successes) | lines.hidden
        self.members = block(trials > 0)
        self.totals = block(lines.is_total)
        self.withheld = block(np.isnan(lines.trials))
        self.remainder = trials[at] - block(trials)
        self.mean_trials = np.maximum(block(trials), 1) / np.maximum(self.members, 1)

        rounding = lines.trial_slack[at] + block(lines.trial_slack)
        room = self.withheld * np.maximum(self.mean_trials, _SMALL_COUNT)
        self.exact = self.remainder == 0
        self.trials_fit = (self.remainder >= -rounding) & (self.remainder <= rounding + room)

        slack = lines.slack[at] + block(np.where(open_ended, 0, lines.slack))
        unseen = block(np.where(open_ended, trials, 0)) + np.maximum(self.remainder, 0)
        excess = lines.successes[at] - block(np.where(open_ended, 0, lines.successes))
        self.successes_fit = open_ended[at] | ((excess >= -slack) & (excess <= slack + unseen))
        self.leeway = np.where(open_ended[at], trials[at], 2 * slack + unseen)


def _gaps(lines: Lines) -> BoolArray:
    """Whether an empty row or an end of the table comes before each line, and after the last."""
    return np.concatenate(([True], lines.first[1:] - lines.last[:-1] > 1, [True]))


def _mirrored(blocks: list[Block], size: int) -> list[Block]:
    return [Block(size - 1 - total, size - stop, size - start) for total, start, stop in blocks]


def _repeated_pattern(lines: Lines) -> list[Block]:
    above, evidence_above = _tiling(lines)
    below, evidence_below = _tiling(lines.reversed())
    if max(evidence_above, evidence_below) < -log(_CHANCE):
        return []
    return above if evidence_above > evidence_below else _mirrored(below, len(lines))


def _tiling(lines: Lines) -> tuple[list[Block], float]:
    """Totals that each stand before their block, and minus the log of the chance of so many."""
    at = np.flatnonzero(lines.trials > 0)
    stop = _longest_block(lines, at)
    sums = _Sums(lines, at, stop)
    # A rough match that runs over a labelled row is chance, and a labelled one is a total of totals.
    worded = lines.label >= Label.WORD
    overruns = _between(worded, at + 1, stop) > 0
    adds_up = np.where(
        overruns, sums.exact & ~worded[at], sums.exact | (sums.trials_fit & (sums.withheld > 0))
    )
    matches = np.flatnonzero(adds_up & sums.successes_fit & (sums.members > 0))
    if 2 * (stop - at)[matches].sum() < len(lines):
        return [], 0.0

    # A block of one repeats its total, as any two equal rows do: it fits a pattern but is no sign of one.
    telling = sums.members[matches] > 1
    surprise = np.where(telling, -np.log(_chance(lines, sums, at, stop)[matches]), 0.0)
    usable = np.flatnonzero(telling | ~np.isin(at[matches] + 1, at[matches]))
    starts, stops = at[matches][usable], stop[matches][usable]
    chosen = _best_without_overlap(starts, stops, np.add(surprise[usable], stops - starts))
    blocks = list(map(Block, starts[chosen].tolist(), starts[chosen].tolist(), stops[chosen].tolist()))
    evidence, signs = float(surprise[usable][chosen].sum()), int(telling[usable][chosen].sum())
    covered = sum(end - start for _, start, end in blocks)
    if signs < 2 or 2 * covered < len(lines):
        return [], 0.0
    loose = len(lines) - sum(end - start for _, start, end in blocks if end - start > 2)
    placings = lgamma(loose + signs + 1) - lgamma(loose + 1) - lgamma(signs + 1)
    return blocks, evidence - placings


def _best_without_overlap(starts: IntArray, stops: IntArray, merits: FloatArray) -> list[int]:
    """The spans with the most merit in all. Taking the first that fits would let one rough match, such as
    a grand total with half of the table, hide all the subtotals inside it.
    """
    following = np.searchsorted(starts, stops).tolist()
    best = [0.0] * (len(starts) + 1)
    for span, merit in reversed(list(enumerate(merits.tolist()))):
        best[span] = max(best[span + 1], merit + best[following[span]])
    chosen, span = [], 0
    while span < len(starts):
        if best[span] > best[span + 1]:
            chosen.append(span)
            span = following[span]
        else:
            span += 1
    return chosen


def _chance(lines: Lines, sums: _Sums, at: IntArray, stop: IntArray) -> FloatArray:
    """Roughly, and on the high side, how often a unit would match the lines after it this well."""
    step = max(int(np.gcd.reduce(lines.trials[at].astype(np.int64))), 1)
    of_trials = np.minimum((sums.remainder + step) / sums.mean_trials, 1)
    rate = np.where(lines.hidden[at], 0, np.nan_to_num(lines.successes[at])) / lines.trials[at]
    spread = np.sqrt(4 * np.pi * lines.trials[at] * np.clip(rate * (1 - rate), 0, None))
    of_successes = np.minimum((sums.leeway + 1) / np.maximum(spread, 1), 1)
    gaps = _gaps(lines)
    set_apart = gaps[at] & gaps[stop] & (gaps.mean() < 0.5)
    return of_trials * of_successes * np.where(set_apart, 0.1, 1)  # type: ignore[no-any-return]


def _vouched_for(lines: Lines) -> list[Block]:
    """Totals that a label, or being the sum of other totals, speaks for. Inner ones come first."""
    if not lines.label.any() and not lines.is_total.any():
        return []
    below = [_mirrored(blocks, len(lines)) for blocks in _labelled(lines.reversed())]
    # Exact sums go first, and of those the ones on the side where the table has most of its totals.
    usual, other = sorted((below, _labelled(lines)), key=lambda side: -sum(map(len, side)))
    candidates = [*usual[0], *other[0], *usual[1], *other[1]]
    waiting = {block.total for block in candidates}
    inner = np.cumsum(np.isin(np.arange(-1, len(lines)), list(waiting))).tolist()
    taken = bytearray(len(lines))
    blocks = []
    for block in candidates:
        _, start, stop = block
        if inner[stop] - inner[start] == 1 and taken.find(1, start, stop) < 0:
            taken[start:stop] = b"\1" * (stop - start)
            blocks.append(block)
    return blocks


def _labelled(lines: Lines) -> list[list[Block]]:
    """The lines that total the lines after them: those whose trials are exactly the sum, and the rest."""
    marked = lines.is_total | (lines.label > Label.NONE)
    beside_total = np.append(lines.is_total[1:], False)
    at = np.flatnonzero((lines.trials > 0) & ~lines.is_total & (marked | beside_total))
    label = lines.label[at]
    # A block ends at an empty row, at an end of the table, or where totals begin or end.
    edges = _gaps(lines) | np.append(marked, False) | np.insert(lines.is_total, 0, False)
    places = np.flatnonzero(edges)

    longest = _longest_block(lines, at)
    edge = np.searchsorted(places, longest, side="right") - 1
    before, after = np.maximum(places[edge], at + 1), places[np.minimum(edge + 1, len(places) - 1)]
    tried = [(stop, _Sums(lines, at, stop)) for stop in (after, longest, before)]  # the last that fits wins
    # One "All Saints" in many matches roughly by chance. If most rows so labelled do, it marks the totals.
    rough = np.any([edges[stop] & sums.trials_fit & sums.successes_fit for stop, sums in tried], axis=0)
    matching = np.bincount(label, rough)[label]
    usual = 2 * matching > np.bincount(label)[label]
    customary = (label == Label.WORD) & usual & (matching > 1)
    gaps = _gaps(lines)
    found: dict[int, tuple[Block, bool]] = {}
    for stop, sums in tried:
        several = sums.members > 1
        of_totals = sums.exact & (2 * sums.totals > sums.members)
        # Under a plain label the trials suffice: the rate may be an average of the rates.
        plain = np.where(label == Label.PLAIN, sums.successes_fit | several, customary & sums.successes_fit)
        plain &= sums.members + sums.withheld > 0
        enough = sums.successes_fit & (several | (edges[stop] & lines.is_total.any()))
        worded = (label == Label.WORD) & enough
        hinted = (label == Label.HINT) & enough & edges[stop]
        likely = (sums.members > 2) & (worded | hinted) & (usual | (gaps[at] & gaps[stop]))
        loosely = edges[stop] & sums.trials_fit & (plain | likely)
        fits = (of_totals & sums.successes_fit) | (sums.exact & (plain | worded | hinted)) | loosely
        for start, end, exact in zip(
            at[fits].tolist(), stop[fits].tolist(), sums.exact[fits].tolist(), strict=True
        ):
            if exact or start not in found or not found[start][1]:
                found[start] = Block(start, start, end), exact
    return [[block for block, exact in found.values() if exact is wanted] for wanted in (True, False)]
