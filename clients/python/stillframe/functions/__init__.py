"""Spark's functions. Each builds a call, which the server gives its meaning."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from stillframe.errors import unsupported as _unsupported

from ._aggregates import *
from ._collections import *
from ._conditions import *
from ._core import *
from ._dates import *
from ._json import *
from ._lambdas import *
from ._maths import *
from ._strings import *

if not _TYPE_CHECKING:  # type checkers should still report a name that is not here

    def __getattr__(name: str) -> object:
        if name.endswith(("udf", "udtf")):
            raise _unsupported(f"{name}, or any Python code on the server", "Use the built-in functions.")
        raise _unsupported(f"the function {name}", "docs/functions.md lists those that it has.")
