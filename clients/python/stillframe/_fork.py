"""A forked child has its parent's connections, but none of gRPC's threads: to use or close one would hang."""

import ctypes
import os
import weakref

from stillframe.errors import StillframeError

connections: weakref.WeakSet[object] = weakref.WeakSet()
_inherited: list[object] = []


def refuse_in_child() -> None:
    if _inherited:
        raise StillframeError(
            "NOT_IMPLEMENTED",
            "A forked child cannot use Stillframe once its parent has connected. Start it with spawn.",
        )


def _inherit() -> None:
    if connections:
        _inherited.extend(connections)
        # So that not even the child's exit closes them.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_inherited))


os.register_at_fork(after_in_child=_inherit)
