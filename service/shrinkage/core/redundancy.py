"""Which columns of a design say nothing that the earlier ones have not."""

import numpy as np

from shrinkage.core.arrays import BoolArray, FloatArray

_LEFT_OVER = 1e-10  # of a column's sum of squares; rounding in the Gram matrix leaves up to about 1e-13


def independent_columns(gram: FloatArray) -> BoolArray:
    """Eliminate the columns in order, and keep each of which something is left."""
    rest, kept = gram.copy(), np.zeros(len(gram), bool)
    for column, total in enumerate(gram.diagonal()):
        if rest[column, column] > _LEFT_OVER * total:
            kept[column] = True
            rest -= rest[column, :, None] * (rest[column] / rest[column, column])
    return kept
