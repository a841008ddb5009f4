"""Converting results to JSON, in the same way for the CLI, MCP and HTTP."""

import math
from collections.abc import Mapping
from datetime import datetime
from typing import Any


def as_json(value: object) -> Any:
    """Return a result as plain JSON. A field named after a keyword, such as `from_`, drops its underscore."""
    if hasattr(value, "_asdict"):
        return {key.removesuffix("_"): as_json(item) for key, item in value._asdict().items()}
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):  # YAML has these, and JSON does not
        return str(value)
    return value.isoformat() if isinstance(value, datetime) else value
