"""The server as a process, through the SDK's own client."""

import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.shared.exceptions import MCPError
from support import COMMAND, run, write
from workshop import Workshop

import policy_engine
from policy_engine.integrations.mcp import tools as mcp_tools

POLICY = """language 1
param base: str = "main"
artifact repo from git(base)
rule in_scope {
  for change in repo.changes { check glob(change.path, ["src/", ".policy/"]) else "{change.path} is not in the plan" }
}
gate merge { in_scope }
machine delivery {
  initial plan
  state plan { on submit -> approve }
  state approve { on approve by human -> done }
  final done success
}
"""


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path, POLICY)


def session(shop, script, *words):
    async def connected():
        # A key in the server's environment must not make the agent a person.
        environment = os.environ | {"POLICY_ENGINE_KEY": (shop.keys / "human").read_text()}
        server = StdioServerParameters(command=COMMAND, args=["mcp", str(shop.root), *words], env=environment)
        async with Client(stdio_client(server)) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert json.loads(result.content[0].text) == result.structured_content
                return result.structured_content["error"]["code"] if result.is_error else result.structured_content

            await script(call, (await client.list_tools()).tools)

    anyio.run(connected)


def test_the_read_only_tools(shop):
    shop.write_all({f"stray{number:02}": "" for number in range(20)}).write(os.fsdecode(b"\xff"), "")

    async def script(call, tools):
        assert [tool.name for tool in tools] == [
            "status",
            "list_gates",
            "check",
            "explain",
            "query",
            "lint",
            "run_state",
        ]
        assert all(tool.annotations.read_only_hint for tool in tools)
        assert [gate["name"] for gate in (await call("list_gates"))["gates"]] == ["merge"]
        first = await call("check", gate="merge", limit=15)
        rest = await call("check", gate="merge", offset=first["next_offset"])
        assert (first["open"], first["findings"][0]["message"]) == (False, "stray00 is not in the plan")
        assert (len(first["findings"] + rest["findings"]), rest["next_offset"]) == (first["total"], None)
        assert (await call("explain", gate="merge"))["to_open"][0]["rules"] == ["in_scope"]
        assert await call("query", expression="range(9)", offset=7) == {
            "value": [7, 8],
            "total": 9,
            "next_offset": None,
        }
        assert (await call("lint"))["diagnostics"] == []
        assert (await call("run_state", machine="delivery"))["exits"][0]["name"] == "submit"
        failures = [
            await call("check", gate="marge"),
            await call("check", gate=1),
            await call("check", gate="merge", limit=0),
            await call("check", gate="merge", params={"base": "HEAD"}),
            await call("query", expression="nothing"),
            await call("query", expression="[1][2]"),
            await call("query", expression="{all: range(50000)}"),
        ]
        assert failures == [
            "unknown-gate",
            "bad-arguments",
            "bad-arguments",
            "bad-param",
            "bad-query",
            "evaluation-error",
            "too-large",
        ]
        with pytest.raises(MCPError, match="no tool `advance`") as unknown:
            await call("advance", machine="delivery", exit="submit")
        assert unknown.value.code == -32602
        assert (await call("status"))["next"].startswith("policy-engine advance delivery submit")
        shop.write(".policy/main.policy", "language 1\ngate g { none }")
        assert await call("check") == "broken-policy"
        assert (await call("lint"))["diagnostics"][0]["code"] == "unknown-name"

    session(shop, script, "--param", "base=main")


def test_the_agent_takes_its_own_steps_and_never_a_persons(shop):
    async def script(call, tools):
        assert not tools[-1].annotations.read_only_hint
        taken = [await call("advance", machine="delivery", exit="submit", request_id="a") for _ in range(2)]
        assert [(each["recorded"], each["state"]) for each in taken] == [(True, "approve"), (False, "approve")]
        assert await call("advance", machine="delivery", exit="approve") == "wrong-actor"
        assert await call("advance", machine="delivery", exit="approve", actor="human") == "bad-arguments"
        shop.remove(".policy/trust.yaml")
        assert await call("advance", machine="delivery", exit="approve") == "wrong-actor"

    session(shop, script, "--allow-advance")
    assert [record["signer"] for record in shop.records() if record["kind"] == "step"] == [None]


def test_a_page_shrinks_to_fit_and_an_endless_query_ends(tmp_path, monkeypatch):
    tools = mcp_tools.Tools(lambda: policy_engine.loads("language 1"), str(tmp_path), {}, False)
    page = tools.call("query", {"expression": "[range(1000) for n in range(100)]"})
    assert 0 < len(page["value"]) == page["next_offset"] < 50
    monkeypatch.setattr(mcp_tools, "PATIENCE_SECONDS", 0.05)
    endless = "any(a < 0 or b < 0 for a in range(100000) for b in range(100000))"
    assert tools.call("query", {"expression": endless})["error"]["code"] == "timeout"


def test_no_tool_shows_what_a_verdict_would_mask(tmp_path):
    secret = "hunter2-Zq81"
    policy = """language 1
        param token: str
        artifact db from file("db.yaml")
        rule r { check db.password == token else "{db.password} is not {token}" }
        gate merge { r }"""
    write(tmp_path, {".policy/main.policy": policy, "db.yaml": f"user: ann\npassword: {secret}\n"})
    tools = mcp_tools.Tools(lambda: policy_engine.load(root=tmp_path), str(tmp_path), {"token": secret + "x"}, False)
    queries = ("db", "db.password", "[{a: db.password}]", '"is {db.password}"', "token", "parse_number(db.password)")
    calls = [(name, {}) for name in ("status", "list_gates", "check", "explain", "lint")]
    for call in (*calls, *(("query", {"expression": each}) for each in queries)):
        assert secret not in json.dumps(tools.call(*call)), call
    assert tools.call("query", {"expression": "db"}) == {"value": {"user": "ann", "password": "[masked]"}}


@pytest.mark.parametrize("command", ["mcp", "lsp"])
def test_a_missing_extra_says_how_to_install_it(monkeypatch, command):
    monkeypatch.setattr("policy_engine.integrations.extras.find_spec", lambda _: None)
    ran = run(command)
    assert ran.status == 2 and f"pip install '.[{command}]'" in ran.err
