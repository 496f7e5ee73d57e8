"""The entries of the lint manual, which is also the list of codes."""

import re
from functools import cache

from ...system.installation import LINT_MANUAL


@cache
def entries() -> dict[str, str]:
    with open(LINT_MANUAL, encoding="utf-8") as manual:
        return {code: text.strip() for code, text in re.findall(r"(?ms)^### (\S+)\n(.*?)(?=^##|\Z)", manual.read())}
