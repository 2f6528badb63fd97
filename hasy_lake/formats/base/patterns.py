"""The type of a setting that is a regular expression."""

import re
from typing import Annotated

from pydantic import AfterValidator


def _regular_expression(pattern: str) -> str:
    try:
        return re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None


Pattern = Annotated[str, AfterValidator(_regular_expression)]
