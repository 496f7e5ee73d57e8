"""`policy-engine approve`."""

import argparse

from ...ledger.masking import masked
from ...ledger.writer import Writer
from ...readers.git import work_tree_id
from . import signing


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--file", type=signing.some_text, metavar="PATH", help="approve this file's content, and not the tree")
    add("--note", type=signing.some_text, metavar="TEXT", help="a remark to keep with the approval")
    signing.add_key_option(parser)
    signing.add_root_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with signing.explained():
        project = signing.project_at(arguments.root)
        # What is approved is fixed first, since typing a passphrase leaves time for an edit.
        tree = work_tree_id(project)
        file = arguments.file and signing.path_in(project, arguments.file)
        fields = {
            "file": file,
            "sha256": file and project.sha256(file),
            "note": arguments.note and masked(arguments.note),
        }
        key = signing.key_of(arguments, project)
        trust = signing.trust_for(project, key)
        entry = Writer(project, key).append("approval", tree, fields)
    signing.acknowledge(f"approval of {file or f'the tree {tree[:12]}'}", entry, trust)
    return 0
