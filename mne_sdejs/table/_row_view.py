"""Some rows of a large array, without a copy of them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._utils import Array


@dataclass(frozen=True, eq=False)
class RowView:
    """Stands in for ``base[rows]``, for code that reads only a little at a time."""

    base: Array
    rows: Array

    @classmethod
    def of(cls, X: Any) -> Self:
        """Return a view of all rows of an array, or of another view."""
        return X if isinstance(X, cls) else cls(X, np.arange(len(X)))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return len(self.rows), self.base.shape[1]

    @property
    def nbytes(self) -> int:
        """The size of all that is held."""
        return self.base.nbytes

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.base, self.rows[rows])

    def read(self) -> Array:
        """Return a copy of the rows."""
        return self.base[self.rows]

    def columns(self, numbers: Array) -> Array:
        """Return a copy of some columns."""
        return self.base[np.ix_(self.rows, numbers)]
