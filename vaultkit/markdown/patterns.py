"""Regular expressions compiled at first use, since compiling all at import would slow every command."""

import re
from functools import partial
from typing import AnyStr, cast


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern = source
        self._compile = partial(re.compile, source, flags)

    def __getattr__(self, name: str) -> object:
        found = vars(self)[name] = getattr(self._compile(), name)  # from now on, this is not asked
        return found


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but deferred. Call its methods: the functions of `re` do not accept it."""
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))
