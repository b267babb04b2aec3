"""Names beside points, kept off each other and, as far as can be, off the marks."""

import numpy as np

from shrinkage.core.arrays import BoolArray, FloatArray, IntArray
from shrinkage.report.plots.axes import Frame
from shrinkage.report.plots.svg import MUTED, PAPER, element, shorten, text, width_of

_SIZE, _HEIGHT, _CELL = 11, 14, 4
_BESIDE = 8
_DEAREST = 115  # past the first two, a name is not worth hiding more than two or three marks for
# Right and left first, then above, below and the corners, each at four distances.
_TURNS = np.tile(np.radians([0, 180, 270, 90, 320, 40, 220, 140]), 4)
_DISTANCE = np.repeat([_BESIDE, 20, 34, 50], 8)
_LEADER = np.outer([0.3, 0.55, 0.8], _DISTANCE)  # places along the line from a point to its name
_ACROSS, _DOWN = np.cos(_TURNS), np.sin(_TURNS)


def place_labels(
    frame: Frame, names: list[str], x: FloatArray, y: FloatArray, marks: tuple[FloatArray, FloatArray]
) -> str:
    """Label the points (`x`, `y`) in order of importance. One with no free place goes without."""
    if not names:
        return ""
    crowd = _Crowd(frame, *marks)
    taken = np.empty((0, 4))
    labels: list[str] = []
    leaders = []
    for name, point_x, point_y in zip(names, x.tolist(), y.tolist(), strict=True):
        short = shorten(name, _SIZE, min(150, (frame.right - frame.left) / 2.5))
        width = width_of(short, _SIZE) + 2
        near_x, near_y = point_x + _DISTANCE * _ACROSS, point_y + _DISTANCE * _DOWN
        left = near_x - width * (1 - _ACROSS.round()) / 2
        top = near_y - _HEIGHT * (1 - _DOWN.round()) / 2
        right, bottom = left + width, top + _HEIGHT
        is_free = (
            (left > frame.left) & (right < frame.right + 8) & (top > frame.top - 4) & (bottom < frame.bottom)
        )
        is_free &= ~_overlaps(taken, left, top, right, bottom)
        path_x, path_y = point_x + _LEADER * _ACROSS, point_y + _LEADER * _DOWN
        is_free &= ~_overlaps(taken, *[path_x.ravel(), path_y.ravel()] * 2).reshape(path_x.shape).any(axis=0)
        cost = 60 * np.sqrt(crowd.under(left, top, right, bottom)) + _DISTANCE
        best = np.where(is_free, cost, np.inf).argmin()
        if not is_free[best] or (cost[best] > _DEAREST and len(labels) > 1):
            continue
        taken = np.vstack([taken, [left[best], top[best], right[best], bottom[best]]])
        anchor = int(_ACROSS[best].round())
        at = left[best] + 1 + (width - 2) * (1 - anchor) / 2
        labels.append(text(at, bottom[best] - 3, short, text_anchor=("end", "middle", "start")[anchor + 1]))
        if _DISTANCE[best] > _BESIDE:
            start = f"{point_x + 5 * _ACROSS[best]:.1f} {point_y + 5 * _DOWN[best]:.1f}"
            leaders.append(f"M{start}L{near_x[best]:.1f} {near_y[best]:.1f}")
            taken = np.vstack([taken, np.array([path_x[:, best], path_y[:, best]] * 2).T])
    halo = {"stroke": PAPER, "stroke_width": 3, "stroke_linejoin": "round", "paint_order": "stroke"}
    lines = element("path", d="".join(leaders), stroke=MUTED, stroke_width=0.7)
    return element("g", [lines, element("g", labels, **halo, data_part="labels")], pointer_events="none")


def _overlaps(boxes: FloatArray, *edges: FloatArray) -> BoolArray:
    left, top, right, bottom = edges
    lefts, tops, rights, bottoms = boxes.T[:, :, None]
    return ((left < rights) & (right > lefts) & (top < bottoms) & (bottom > tops)).any(axis=0)  # type: ignore[no-any-return]


class _Crowd:
    """Counts the marks in any box, from a table of running totals."""

    def __init__(self, frame: Frame, x: FloatArray, y: FloatArray) -> None:
        self._frame = frame
        self._shape = int((frame.right - frame.left) / _CELL) + 2, int((frame.bottom - frame.top) / _CELL) + 2
        columns, rows = self._cells(x + _CELL, y + _CELL)
        cells = np.bincount(columns * self._shape[1] + rows, minlength=self._shape[0] * self._shape[1])
        self._totals = cells.reshape(self._shape).cumsum(axis=0).cumsum(axis=1)

    def under(self, left: FloatArray, top: FloatArray, right: FloatArray, bottom: FloatArray) -> FloatArray:
        (first, last), (high, low) = self._cells(
            np.array([left, right + _CELL]), np.array([top - 1, bottom + _CELL])
        )
        totals = self._totals
        return totals[last, low] - totals[first, low] - totals[last, high] + totals[first, high]  # type: ignore[no-any-return]

    def _cells(self, x: FloatArray, y: FloatArray) -> tuple[IntArray, IntArray]:
        columns = np.minimum(np.maximum((x - self._frame.left) // _CELL, 0), self._shape[0] - 1)
        rows = np.minimum(np.maximum((y - self._frame.top) // _CELL, 0), self._shape[1] - 1)
        return columns.astype(np.int64), rows.astype(np.int64)
