"""A decision in each host's own words. All are given with exit 0, the one form that every version of each obeys."""

import json
from typing import Any

from .decisions import Decision
from .events import Event

# Claude Code cuts a text at 10,000 characters.
MOST_CHARACTERS = 9000


def answer(event: Event, decision: Decision) -> str:
    refusal, notice = (text and _cut(text) for text in decision)
    reply = _cursor(event, refusal, notice) if event.host == "cursor" else _claude_or_codex(event, refusal, notice)
    return "" if reply is None else json.dumps(reply)


def _claude_or_codex(event: Event, refusal: str | None, notice: str | None) -> dict[str, Any] | None:
    """Never `allow`, which would skip the user's own permission prompt."""
    if refusal is None:
        return None if notice is None else {"systemMessage": notice}
    if event.is_stop:
        return {"decision": "block", "reason": refusal}
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": refusal}
    return {"hookSpecificOutput": denial}


def _cursor(event: Event, refusal: str | None, notice: str | None) -> dict[str, Any]:
    if event.is_stop:
        return {"followup_message": refusal} if refusal else {"user_message": notice} if notice else {}
    # Cursor has no way to abstain: it blocks the call on an answer without a `permission`.
    if refusal is None:
        return {"permission": "allow"}
    return {"permission": "deny", "user_message": refusal, "agent_message": refusal}


def _cut(text: str) -> str:
    rest = "\n... `policy-engine check` shows the rest."
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - len(rest)] + rest
