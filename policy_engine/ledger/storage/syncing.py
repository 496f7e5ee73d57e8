"""Uniting a clone's ledger with a remote's."""

import random
import time

from ...git.remotes import Remote
from ...model.errors import EvaluationError
from .store import REF, Store

_MOST_TRIES = 40
# A push that fails while the remote stands still may have met a lock. If that goes on, it is a refusal.
_MOST_TRIES_WITHOUT_A_RIVAL = 3


def sync(store: Store, remote: Remote) -> None:
    """Fetch, unite and push, again if another clone pushed meanwhile. Nothing is forced, so nothing is dropped."""
    seen: list[str | None] = []
    while True:
        seen.append(theirs := remote.fetch(REF))
        if (ours := store.unite(theirs)) in (None, theirs):
            return None
        try:
            return remote.push(ours or "", REF)
        except EvaluationError:
            if len(seen) == _MOST_TRIES or seen.count(theirs) == _MOST_TRIES_WITHOUT_A_RIVAL:
                raise
        time.sleep(random.uniform(0, 0.05 * len(seen)))
