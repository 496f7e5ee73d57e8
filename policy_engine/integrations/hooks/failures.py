"""What the hook answers when it cannot judge."""

import re

from ... import PolicyError, printable
from .decisions import Decision
from .events import Event

# A conflict, or a branch from before the policy, would otherwise leave the agent no way back to a policy that works.
_WAY_BACK = r"git (switch (-|\w[\w./-]*)|(merge|rebase|cherry-pick|revert) --abort|bisect reset|stash pop)"
_HINT = "If git has taken the policy away, you may go back: `git switch BRANCH`, or `git merge --abort` and its like."


def on_failure(event: Event, error: BaseException, *, has_policy: bool) -> Decision:
    cause = str(error) if isinstance(error, PolicyError) else printable(f"{type(error).__name__}: {error}")
    if event.moment == "start":
        text = f"policy-engine cannot judge this project, so its hooks may refuse the work.\n\n{cause}"
        return Decision(notice=text, context=text)
    if event.moment == "stop" and (event.follows_a_block or event.is_planning):
        return Decision(notice=f"The work was NOT checked, since policy-engine cannot judge it.\n\n{cause}")
    refusal = f"policy-engine cannot judge this, so it refuses. Tell the user.\n\n{cause}"
    if has_policy or event.moment == "stop":
        return Decision(refusal)
    is_shell = event.tool in ("Bash", "Shell", "PowerShell")
    goes_back = is_shell and re.fullmatch(_WAY_BACK, str(event.arguments.get("command")).strip())
    return Decision() if goes_back else Decision(f"{refusal}\n\n{_HINT}")
