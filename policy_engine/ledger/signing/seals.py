"""Seals: an open verdict, signed as a SLSA verification summary whose subject is the tree."""

from typing import Any, NamedTuple

from ...model.errors import EvaluationError, InputInvalid
from ...model.types import ANY, STR, TIME, Field, Type, list_of, map_of
from ...model.validation import mismatches
from .envelopes import tree_subject, unwrap, wrap
from .keys import SigningKey
from .trust import TRUST, Signer, Trust

SEALS = ".policy/seals"
_SUMMARY = "https://slsa.dev/verification_summary/v1"
_VERIFIER = "urn:policy-engine"
_EXTENSION = _VERIFIER + ":seal:v1"


class Seal(NamedTuple):
    tree: str
    policy_sha256: str
    time: str
    gate: str
    grade: str
    params: dict[str, Any]
    vouched: list[str]  # the evidence that the signer vouched for
    ledger_heads: list[str]


_SHAPES = (STR, STR, TIME, STR, STR, map_of(ANY), list_of(STR), list_of(STR))
_STORED = Type("record", fields=tuple(Field(*each) for each in zip(Seal._fields, _SHAPES, strict=True)))


def sign_seal(seal: Seal, key: SigningKey, version: str) -> str:
    summary = {
        "verifier": {"id": _VERIFIER, "version": {"policy-engine": version}},
        "timeVerified": seal.time,
        "resourceUri": f"{_VERIFIER}:tree:{seal.tree}",
        "policy": {"uri": f"{_VERIFIER}:policy:{seal.policy_sha256}", "digest": {"sha256": seal.policy_sha256}},
        "verificationResult": "PASSED",
        "verifiedLevels": [f"POLICY_ENGINE_{seal.grade.upper()}"],
        _EXTENSION: seal._asdict(),
    }
    return wrap(tree_subject(seal.tree), _SUMMARY, summary, key)


def is_seal(content: bytes) -> bool:
    """Say whether a file has the form of a seal, or is empty. Nothing is verified."""
    try:
        return (
            not content or unwrap(content.decode("utf-8-sig", "replace")).statement().get("predicateType") == _SUMMARY
        )
    except InputInvalid:
        return False


def open_seal(text: str, trust: Trust) -> tuple[Seal, Signer]:
    """Nothing of the payload is read until a trusted signature on it has been verified."""
    envelope = unwrap(text)
    signers = [signer for signer in trust.signers if envelope.is_signed_by(signer.key)]
    if not signers:
        raise InputInvalid(f"no key in {TRUST} signed it, or it was changed after signing")
    signer = next((each for each in signers if trust.roles_for(each.key, "seal")), signers[0])
    if objection := trust.objection(signer.key, "seal"):
        raise InputInvalid(objection)
    statement = envelope.statement()
    summary = statement.get("predicate")
    if statement.get("predicateType") != _SUMMARY or not isinstance(summary, dict):
        raise InputInvalid("it is not a seal")
    if _EXTENSION not in summary:
        raise EvaluationError("it is of a format that this release cannot read; upgrade")
    for mismatch in mismatches(_STORED, summary[_EXTENSION]):
        raise InputInvalid(mismatch.message("seal"))
    seal = Seal._make(summary[_EXTENSION][name] for name in Seal._fields)
    if statement.get("subject") != [tree_subject(seal.tree)] or summary.get("verificationResult") != "PASSED":
        raise InputInvalid("it contradicts itself")
    return seal, signer
