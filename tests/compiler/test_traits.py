"""What a reader declares, or shows by its code, and what the compiler makes of that."""

from functools import cache, partial, wraps
from types import ModuleType

import pytest
from support import compiled, diagnostics, findings, messages, underlined

from policy_engine import InputMissing, Registry
from policy_engine.compiler.pipeline import analyse_text
from policy_engine.model.types import INT, list_of
from policy_engine.project.registry import BuiltInRegistry, Traits

RULES = "\nrule r { require all(each.ok for each in reviews) }\ngate g { r }"
SIGNATURE = "reviews() -> list[{ok: bool}]"
RECORD = {"ok": True}


def hosting(target, **options):
    registry = Registry()
    registry.reader(SIGNATURE, **options)(target)
    return registry


def attesting(project, is_signed=False):
    if is_signed:
        project.attest(RECORD)
    return [RECORD]


def nested(project):
    def records():
        return [project.attest(each) or each for each in ()]

    return [RECORD, *records()]


def closing_over(inner):
    return lambda project: inner(project)


def through(inner, project):
    return inner(project)


class Client:
    def __call__(self, project):
        return [RECORD, *map(project.attest, ())]


class Holder:
    def __init__(self, inner):
        self.inner = inner

    def __call__(self, project):
        return self.inner(project)


@pytest.mark.parametrize(
    "source", ["reviews()", "[each for each in reviews()]", "{all: reviews()}.all", "[] if 1 > 2 else reviews()[:1]"]
)
def test_a_reader_of_claims_cannot_be_an_artifact(source):
    registry = hosting(lambda project: [RECORD], claims=True)
    (error,) = diagnostics(f"artifact reviews from {source}{RULES}", registry=registry)
    assert (error.code, underlined(error)) == ("misplaced", "reviews")
    assert error.message == "`reviews` gives claims, and cannot be read as an `artifact`"
    assert error.help.startswith("write `evidence`")
    assert compiled(f"evidence reviews from {source}{RULES}", registry=registry).check().grade == "provisional"


@pytest.mark.parametrize(
    "target",
    [
        attesting,
        nested,
        partial(attesting, is_signed=False),
        partial(through, attesting),
        cache(attesting),
        wraps(attesting)(lambda project: attesting(project)),
        closing_over(attesting),
        Client(),
        Client().__call__,
        Holder(attesting),
    ],
)
def test_a_reader_that_mentions_attest_gives_claims(target):
    (error,) = diagnostics(f"artifact reviews from reviews(){RULES}", registry=hosting(target))
    assert error.message == "`reviews` uses `attest`, so it gives claims, and cannot be read as an `artifact`"
    assert compiled(f"evidence reviews from reviews(){RULES}", registry=hosting(target)).check().grade == "provisional"


def test_a_reader_whose_data_mentions_attest_does_not():
    registry = hosting(lambda project: [{"ok": True, "attest": 1}])
    assert compiled(f"artifact reviews from reviews(){RULES}", registry=registry).check().grade == "verified"


@pytest.mark.parametrize("declaration", ["artifact reviews from reviews()", "let reviews = reviews_()"])
def test_a_function_that_attests_is_held_to_the_same(declaration):
    registry = Registry()
    for name in ("reviews", "reviews_"):
        registry.function(f"{name}() -> list[{{ok: bool}}]", project=True)(attesting)
    assert [each.code for each in diagnostics(declaration + RULES, registry=registry)] == ["misplaced"]


LOOKED_UP = {"reader": attesting}


def by_a_helper(project):
    return LOOKED_UP["reader"](project, is_signed=True)


def then_missing(project):
    by_a_helper(project)
    raise InputMissing("there are none")


@pytest.mark.parametrize("target", [by_a_helper, then_missing])
def test_an_artifact_whose_reader_turns_out_to_attest_is_unavailable(target):
    verdict = compiled(f"artifact reviews from reviews() default []{RULES}", registry=hosting(target)).check()
    assert findings(verdict) == [("unavailable", "evaluation-error")]
    assert "declare it as `evidence`, and register its reader with `claims=True`" in messages(verdict)[0]


def test_that_holds_for_a_record_that_is_attested_already():
    text = "evidence signed from reviews()\nartifact reviews from reviews()\n"
    text += "rule first { require len(signed) > 0 }\nrule r { require len(reviews) > 0 }\ngate g { first, r }"
    verdict = compiled(text, registry=hosting(by_a_helper)).check()
    assert [str(rule.grade) for rule in verdict.rules] == ["verified", "unavailable"]


def test_traits_and_the_result_can_depend_on_literal_arguments():
    seen, registry = [], BuiltInRegistry()

    def traits(literals):
        seen.append(literals)
        return Traits(result=list_of(INT))

    registry.reader_with(traits, 'rows(kind: str, scope: str = "all") -> list[any]')(lambda project, kind, scope: [])
    text = 'language 1\nartifact a from rows(scope="own", kind="x")\nartifact b from rows(lower("X"))'
    assert analyse_text(text, False, registry).plan().values["a"].type == list_of(INT)
    assert seen == [{"kind": "x", "scope": "own"}, {"scope": "all"}]


def plan_of(text, registry=None):
    return analyse_text("language 1\n" + text, False, registry).plan()


@pytest.mark.parametrize(
    ("sources", "sees_tool_call", "awaits_people"),
    [
        (["tool_call()"], True, False),
        (['ledger("approval")', 'ledger(kind="waiver")', 'git("main")'], False, True),
        (['ledger("approval")', 'ledger("run")'], False, False),
        (['ledger("approval")', "ledger(kind)"], False, False),
        (['file("a")'], False, False),
    ],
)
def test_a_member_knows_what_it_reads(sources, sees_tool_call, awaits_people):
    text = 'param kind: "run" | "step"\n' + "".join(f"evidence e{n} from {each}\n" for n, each in enumerate(sources))
    checks = "\n".join(f"check len(e{n}) > 0" for n in range(len(sources)))
    plan = plan_of(f"{text}rule r {{ {checks} }}\ngate g {{ r }}")
    assert {(each.sees_tool_call, each.awaits_people) for each in plan.members.values()} == {
        (sees_tool_call, awaits_people)
    }


def test_a_reader_gains_no_trait_by_its_name():
    registry = Registry()
    registry.reader("tool_call() -> str")(lambda project: "")
    plan = plan_of('artifact call from tool_call()\nrule r { check call == "" }', registry)
    assert not plan.members["r"].sees_tool_call


def test_a_plan_knows_what_can_be_waived():
    text = """
        rule a { for n in [1] { if n > 0 { check n > 1 code "big" waivable } } }
        rule b needs a { check true code "fixed" }
        rule c { check true code "c{1 + 1}" }
        rule d { check true waivable }
        gate with_it { b }
        gate without_it { c }
    """
    plan = plan_of(text)
    assert {name for name, each in plan.members.items() if each.has_waivable} == {"a", "b", "d", "with_it"}
    assert plan.waivable_codes == {"big", "d"}
    assert plan_of(text.replace('"big"', '"big-{n}"')).waivable_codes is None
    assert plan_of(text.replace("waivable", "")).waivable_codes == frozenset()


async def awaited(*arguments):
    return []


def iterated(*arguments):
    yield RECORD


async def streamed(*arguments):
    yield RECORD


class AsyncClient:
    async def __call__(self):
        return []


@pytest.mark.parametrize("register", [Registry.function, Registry.reader])
@pytest.mark.parametrize(
    ("target", "kind"),
    [
        (awaited, "an `async def`"),
        (iterated, "a generator function"),
        (streamed, "an async generator function"),
        (partial(awaited, 1), "an `async def`"),
        (cache(iterated), "a generator function"),
        (AsyncClient(), "an `async def`"),
        (AsyncClient().__call__, "an `async def`"),
    ],
)
def test_what_gives_no_finished_value_cannot_be_registered(register, target, kind):
    registry = Registry()
    with pytest.raises(TypeError, match=f"`reviews` is {kind}, .* register a plain function"):
        register(registry, SIGNATURE)(target)
    assert list(registry) == []


def test_a_wrapper_that_finishes_a_generator_can_be():
    registry = hosting(wraps(iterated)(lambda project: list(iterated())))
    assert compiled(f"artifact reviews from reviews(){RULES}", registry=registry).check().open


def keep_signed(project, records):
    for record in (each for each in records if each["signed"]):
        project.attest(record)
    return records


class Reviews:
    def read(self, project):
        return self.marked(project, [{"signed": False}])

    def marked(self, project, records):
        return keep_signed(project, records)


@pytest.mark.parametrize("reader", [lambda project: keep_signed(project, [{"signed": False}]), Reviews().read])
def test_a_reader_that_attests_through_a_helper_gives_claims(reader):
    registry = Registry()
    registry.reader("reviews() -> list[any]")(reader)
    assert [each.code for each in diagnostics("artifact found from reviews()", registry=registry)] == ["misplaced"]


SIGNATURES = ModuleType("signatures")
exec("def mark(project, rows):\n    [project.attest(row) for row in rows if row['signed']]", vars(SIGNATURES))
REVIEWS = Reviews()


@pytest.mark.parametrize(
    "reader", [lambda project: SIGNATURES.mark(project, []), lambda project: REVIEWS.read(project)]
)
def test_so_does_one_whose_helper_is_in_another_package_or_an_instance(reader):
    assert [each.code for each in diagnostics("artifact found from reviews()", registry=hosting(reader))] == [
        "misplaced"
    ]


def test_only_a_record_can_be_attested():
    registry = Registry()
    registry.reader("flags() -> list[bool]")(lambda project: project.attest(True) or [True, True])
    policy = compiled("evidence both from flags()\nrule r { check all(both) }\ngate g { r }", registry=registry)
    assert "takes a record" in messages(policy.check())[0]
