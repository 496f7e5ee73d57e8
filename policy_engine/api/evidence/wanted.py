"""Makes the runs that a gate wants."""

import sys
from collections.abc import Callable, Iterator

from ...ledger.masking import masked
from ...ledger.reading.view import View, show
from ...model.commands import command_words
from ...model.diagnostics import wrong_call
from ...model.errors import EvaluationError
from ...runners.running import Job
from ..arguments import Root, choose_gate
from ..program import Program, Setting
from ..verdict import Verdict, verdict_of
from .keys import Key, signing_key
from .projects import explained, project_at
from .recording import Recorder

STANDARD_ERROR = 2
Progress = Callable[[str], None]


def wanted_runs(judge: Callable[[], Verdict], progress: Progress) -> Iterator[tuple[str, list[str]]]:
    """Give each wanted check and its words, once. The gate is judged again after each round, and may want more."""
    made: set[tuple[str, str]] = set()
    while True:
        wants = (finding.want for finding in judge().findings if finding.want and finding.want.kind == "run")
        pending = [
            each for each in dict.fromkeys((want.check or "", want.command or "") for want in wants) if each not in made
        ]
        if not pending:
            return
        for check, command in pending:
            made.add((check, command))
            progress(f"running {check}: {masked(command)}")
            sys.stderr.flush()
            yield check, _words(check, command)


def run_wanted(
    program: Program, gate: str | None, setting: Setting, key: Key | Root | None, progress: Progress
) -> Verdict:
    member = choose_gate(program.plan, gate)

    def judged(view: View) -> Verdict:
        evaluation = program.evaluation(member.params, setting)
        show(evaluation.project, view)
        latest[:] = [verdict_of(evaluation, member.name)]
        return latest[0]

    latest: list[Verdict] = []
    with explained():
        project = project_at(setting.root, program.plan.commit)
        signing = signing_key(key, project)
        # With a key, a pass on somebody's word is worth making again.
        view = View(runs="signed" if signing else "all")
        for check, argv in wanted_runs(lambda: judged(view), progress):
            recorder = Recorder(project, signing)
            try:
                progress(f"recorded {recorder.run(check, Job(argv, STANDARD_ERROR))}")
            except OSError as error:
                progress(f"recorded {recorder.record_unstarted(check, argv, error)}")
            if recorder.was_interrupted:
                raise KeyboardInterrupt
    return judged(View()) if signing else latest[0]


def _words(check: str, command: str) -> list[str]:
    try:
        if (words := command_words(command)) and "\0" not in command:
            return words
        cause = "its command is blank, or holds a NUL"
    except EvaluationError as error:
        cause = str(error)
    raise wrong_call("usage", f"the check `{check}` cannot be run: {cause}")
