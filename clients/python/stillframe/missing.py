"""DataFrame.na: filling, dropping and replacing values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stillframe.column import flatten, literal
from stillframe.errors import PySparkTypeError, PySparkValueError, wrong_type

if TYPE_CHECKING:
    from stillframe.dataframe import DataFrame

Subset = str | Sequence[str] | None


def _names(subset: Subset) -> list[str] | None:
    return None if subset is None else flatten((subset,))


class DataFrameNaFunctions:
    """A value is missing if it is NULL or NaN."""

    def __init__(self, df: "DataFrame") -> None:
        self.df = df

    def fill(self, value: Any, subset: Subset = None) -> "DataFrame":
        """Fills the columns of a value's kind with it, or each column of a dict with its own."""
        values = list(value.values()) if isinstance(value, dict) else [value]
        for one in values:
            if not isinstance(one, bool | int | float | str):
                raise wrong_type("value", "a bool, a number, text, or a dict of those", one)
        literals = [literal(one) for one in values]
        if isinstance(value, dict):
            return self.df._derive("fillna", values=literals, names=list(value), byName=True)
        return self.df._derive("fillna", values=literals, names=_names(subset))

    def drop(self, how: str = "any", thresh: int | None = None, subset: Subset = None) -> "DataFrame":
        """Drops rows in which any or all values are missing, or fewer than `thresh` are present."""
        return self.df._derive("dropna", how=how, thresh=thresh, names=_names(subset))

    def replace(self, to_replace: Any, value: Any = ..., subset: Subset = None) -> "DataFrame":
        """Replaces one value, a list of them, or the keys of a dict."""
        if isinstance(to_replace, dict):
            old, new = list(to_replace), list(to_replace.values())
        elif value is ...:
            raise PySparkTypeError("ARGUMENT_REQUIRED", "Give `value`, unless `to_replace` is a dict.")
        else:
            old = flatten((to_replace,))
            new = list(value) if isinstance(value, list | tuple) else [value] * len(old)
        if len(old) != len(new):
            raise PySparkValueError("LENGTH_SHOULD_BE_THE_SAME", "Give one new value for each old one.")
        pairs = {"from": [literal(one) for one in old], "to": [literal(one) for one in new]}
        return self.df._derive("replace", names=_names(subset), **pairs)
