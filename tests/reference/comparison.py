"""Where the engine's verdict and the model's differ."""

import json

from policy_engine.syntax import tree

from .gates import lowest

UNATTESTED = ("provisional", "unattested", "")


def differences(verdict, model, gate, call):
    """(what, the engine's, the model's) for each."""
    expected, actual = model.check(gate, **call), verdict.to_dict()
    actual["inputs"] = sorted(each["name"] for each in actual["inputs"])
    actual["skipped"].sort()
    # The docs leave open whether the verdict shows a computed value that only the second evaluation read.
    if "mode" in expected["second"]["only"] and actual["mode"] == expected["second"]["mode"]:
        expected["mode"] = actual["mode"]
    if "passed" in expected["second"]["only"] and "passed" not in actual["inputs"]:
        expected["inputs"].remove("passed")
    # Nor do they say which trials can be spared.
    if expected["mode"] is None and "mode" in expected["tried"]:
        expected["mode"] = actual["mode"]
    actual["inputs"] = [
        name for name in actual["inputs"] if name in expected["inputs"] or name not in expected["tried"]
    ]
    rules = {rule["name"]: rule for rule in actual["rules"]}
    pairs = [(key, actual[key], expected[key]) for key in ("open", "grade", "mode", "skipped", "inputs")]
    # As JSON, since Python holds `True` and `1` to be equal.
    pairs.append(("report", *(json.dumps(each["report"], sort_keys=True) for each in (actual, expected))))
    pairs.append(("rules", sorted(rules), sorted(expected["rules"])))
    for name, uses in expected["rules"].items():
        if name in rules:
            pairs += rule_pairs(rules[name], uses, isinstance(model.members[name], tree.Rule))
    return [pair for pair in pairs if pair[1] != pair[2]]


def rule_pairs(rule, uses, is_ordered):
    actual = [(each["grade"], each["code"], worded(each["message"])) for each in rule["findings"]]
    expected = [brief(each) for use in uses for each in use.all_findings]
    refuted = [brief(each) for use in uses for each in use.refuted]
    # The engine gives one of these for each input, and may repeat it for a rule that is provisional already.
    says_unattested = (UNATTESTED in actual, UNATTESTED in expected or UNATTESTED in actual)
    actual, expected = ([each for each in side if each != UNATTESTED] for side in (actual, expected))
    if len(uses) > 1 or refuted:
        # The docs do not say how the findings of several terms, or of the two evaluations, are merged.
        rest = iter(actual)
        in_order = len(uses) > 1 or not is_ordered or all(each in rest for each in expected)
        all_said = {each[2] for each in refuted} <= {each[2] for each in actual}
        fits = in_order and all_said and {*expected} <= {*actual} <= {*expected, *refuted}
        expected = actual if fits else expected + refuted
    elif not is_ordered:
        actual, expected = sorted(actual), sorted(expected)
    return [
        (f"{rule['name']}: grade", rule["grade"], lowest(use.grade for use in uses)),
        (f"{rule['name']}: examined", rule["examined"], max(use.examined for use in uses)),
        (f"{rule['name']}: findings", actual, expected),
        (f"{rule['name']}: unattested", *says_unattested),
    ]


def brief(finding):
    return finding.grade, finding.code, finding.message or ""


def worded(message):
    """The generator starts each message with this word. The engine's own wording is not modelled."""
    return message if message.startswith("said ") else ""
