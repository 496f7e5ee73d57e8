"""`policy-engine explain`: exits as `check` does."""

import argparse

from ...api.discovery import analyse_for
from ...api.policy import Policy
from ...authoring.explaining import Explainer
from ...reports import explanation as explanation_text
from ...reports.json import inert_json
from ...reports.text import Painter
from .. import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_gate_options(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    explainer = Explainer(analyse_for(arguments.root, arguments.policy, arguments.policy_ref))
    explanation = explainer.explain(*options.evaluation_of(arguments, Policy(explainer.plan)))
    is_json = arguments.format == "json"
    print(inert_json(explanation) if is_json else explanation_text.render(explanation, Painter(options.wants_colour())))
    return 0 if explanation["open"] else 1
