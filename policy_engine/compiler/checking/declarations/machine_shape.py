"""Checks a machine as a graph of states. Guards are taken to hold sometimes, and to fail sometimes."""

from collections.abc import Iterator
from typing import NamedTuple

import networkx

from ....model.diagnostics import suggest
from ....syntax import tree
from ..names import Module
from ..scope import Scope

# Every other role is taken to be a person's.
_NOT_HUMAN = ("agent", "ci")


class _Move(NamedTuple):
    source: str
    target: str
    by_human: bool
    tested: frozenset[str]  # the data that decides whether this route is taken
    counted: frozenset[str]  # the data that it moves up or down
    reset: frozenset[str]  # the data that it sets in any other way


def check_shape(machine: tree.Machine, scope: Scope) -> None:
    reported = len(scope.workspace.diagnostics)
    _check_names(machine, scope)
    for state in machine.states:
        if not state.exits:
            scope.report(
                state.name.span, "dead-end", f"`{state.name.text}` has no exit", "add one, or make it a `final`"
            )
        for exit in state.exits:
            _check_routes(exit, scope)
    if all(each.severity != "error" for each in scope.workspace.diagnostics[reported:]):
        moves = _moves(machine, scope.module, ())
        _check_reach(machine, moves, scope)
        _warn_of_loops(machine, moves, scope)
        _warn_of_shortcuts(machine, moves, scope)


def _check_names(machine: tree.Machine, scope: Scope) -> None:
    names = _names(machine)
    scope.report_repeats(names, "state")
    for name in (name for name in names if "." in name.text or not name.text.strip()):
        scope.report(
            name.span, "bad-literal", "a state's name cannot be blank or hold a `.`", "a `.` marks an embedded state"
        )
    if not machine.finals:
        scope.report(machine.name.span, "no-final", f"`{machine.name.text}` has no final", "add `final done success`")
    known = [name.text for name in names]
    targets = [route.target for state in machine.states for exit in state.exits for route in exit.routes]
    for target in (target for target in (machine.initial, *targets) if target.text not in known):
        scope.report(
            target.span, "unknown-name", f"there is no state `{target.text}`", suggest(target.text, known, "states")
        )
    if any(final.name.text == machine.initial.text for final in machine.finals):
        scope.report(machine.initial.span, "dead-end", "a run cannot start in a final", "name a state")


def _check_routes(exit: tree.Exit, scope: Scope) -> None:
    if not exit.routes or exit.routes[-1].guard is not None:
        span = exit.routes[-1].span if exit.routes else exit.name.span
        scope.report(
            span, "no-catch-all", f"`{exit.name.text}` may lead nowhere", "end it with a route that has no `if`"
        )
    for route in (route for route in exit.routes[:-1] if route.guard is None):
        message = "this route always matches, so those after it are never taken"
        scope.report(route.span, "dead-route", message, "give it an `if`, or put it last", "warning")


def _check_reach(machine: tree.Machine, moves: list[_Move], scope: Scope) -> None:
    reached = _reached([machine.initial.text], moves)
    backwards = [move._replace(source=move.target, target=move.source) for move in moves]
    can_end = _reached([final.name.text for final in machine.finals], backwards)
    for name in _names(machine):
        if name.text not in reached:
            scope.report(
                name.span, "unreachable-state", f"no run can reach `{name.text}`", "route an exit to it, or remove it"
            )
        elif name.text not in can_end:
            scope.report(
                name.span, "dead-end", f"no run can get from `{name.text}` to a final", "add an exit that leads out"
            )
    if not _successes(machine) & reached:
        message = f"no run of `{machine.name.text}` can succeed"
        scope.report(machine.name.span, "no-success", message, "add a route to a `success` final", "warning")


def _warn_of_loops(machine: tree.Machine, moves: list[_Move], scope: Scope) -> None:
    watched = {move.source for move in moves if move.by_human}
    for loop in _unbounded([move for move in moves if move.source not in watched]):
        names = [name for name in _names(machine) if any(move.source == name.text for move in loop)]
        message = (
            f"the loop through {', '.join(f'`{name.text}`' for name in names)} has neither a bound nor a human exit"
        )
        scope.report(
            names[0].span, "unbounded-loop", message, "count its rounds in `data`, and route on the count", "warning"
        )


def _warn_of_shortcuts(machine: tree.Machine, moves: list[_Move], scope: Scope) -> None:
    if not _has_human_exit(machine, scope.module, ()):
        return
    unattended = _reached([machine.initial.text], [move for move in moves if not move.by_human])
    for name in (final.name for final in machine.finals if final.name.text in unattended & _successes(machine)):
        message = f"a run can reach `{name.text}` without taking any human exit"
        scope.report(name.span, "human-bypassed", message, "route every path to it through one", "warning")


def _unbounded(moves: list[_Move]) -> Iterator[list[_Move]]:
    """A route is bounded if it tests a counter that moves on every way round to it, and that the loop never resets."""
    for loop in _loops(moves):
        counters = {name for move in loop for name in move.counted} - {name for move in loop for name in move.reset}
        bounded = set()
        for counter in counters:
            idle = {move for inner in _loops([move for move in loop if counter not in move.counted]) for move in inner}
            bounded |= {move for move in loop if counter in move.tested and move not in idle}
        yield from _unbounded([move for move in loop if move not in bounded]) if bounded else [loop]


def _loops(moves: list[_Move]) -> list[list[_Move]]:
    knots = networkx.strongly_connected_components(_graph([], moves))
    knot_of = {state: number for number, knot in enumerate(knots) for state in knot}
    loops: dict[int, list[_Move]] = {}
    for move in (move for move in moves if knot_of[move.source] == knot_of[move.target]):
        loops.setdefault(knot_of[move.source], []).append(move)
    return list(loops.values())


def _moves(machine: tree.Machine, module: Module, outer: tuple[tree.Machine, ...]) -> list[_Move]:
    moves = []
    for state in machine.states:
        unattended = None
        if child := _embedded(state, module, (*outer, machine)):
            own = [move for move in _moves(*child, (*outer, machine)) if not move.by_human]
            unattended = _reached([child[0].initial.text], own)
        for exit in state.exits:
            by_human = _is_human(exit) if unattended is None else exit.name.text not in unattended
            hidden = {field.name.text for field in exit.payload}
            tested = {name for require in exit.requires for name in _data_read(require.condition, hidden)}
            for route in exit.routes:
                tested |= _data_read(route.guard, hidden) if route.guard else set()
                counted = frozenset(update.name.text for update in route.updates if _counts(update, hidden))
                reset = frozenset(update.name.text for update in route.updates) - counted
                moves.append(_Move(state.name.text, route.target.text, by_human, frozenset(tested), counted, reset))
                if route.guard is None:
                    break
    return moves


def _counts(update: tree.Binding, hidden: set[str]) -> bool:
    value = update.value
    return (
        isinstance(value, tree.Arithmetic) and value.operator in "+-" and update.name.text in _data_read(value, hidden)
    )


def _data_read(node: tree.Node, hidden: set[str]) -> set[str]:
    match node:
        case tree.Access(target=tree.Variable(name="data")):
            return {node.name.text}
        case tree.Variable():
            return {node.name} - hidden
    return {name for child in node.children() for name in _data_read(child, hidden)}


def _embedded(state: tree.State, module: Module, outer: tuple[tree.Machine, ...]) -> tuple[tree.Machine, Module] | None:
    child = module.find("machine", state.embed.machine.text) if state.embed else None
    return (
        None if child is None or any(child.declaration is each for each in outer) else (child.declaration, child.module)
    )


def _has_human_exit(machine: tree.Machine, module: Module, outer: tuple[tree.Machine, ...]) -> bool:
    children = filter(None, (_embedded(state, module, (*outer, machine)) for state in machine.states))
    own = any(_is_human(exit) for state in machine.states for exit in state.exits)
    return own or any(_has_human_exit(*child, (*outer, machine)) for child in children)


def _is_human(exit: tree.Exit) -> bool:
    return exit.role is not None and exit.role.text not in _NOT_HUMAN


def _names(machine: tree.Machine) -> list[tree.Name]:
    return [state.name for state in machine.states] + [final.name for final in machine.finals]


def _successes(machine: tree.Machine) -> set[str]:
    return {final.name.text for final in machine.finals if final.outcome.text == "success"}


def _reached(starts: list[str], moves: list[_Move]) -> set[str]:
    return {state for layer in networkx.bfs_layers(_graph(starts, moves), starts) for state in layer}


def _graph(states: list[str], moves: list[_Move]) -> "networkx.DiGraph[str]":
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(states)
    graph.add_edges_from((move.source, move.target) for move in moves)
    return graph
