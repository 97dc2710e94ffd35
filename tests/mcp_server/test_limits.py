"""A client stays inside the server's documents and its budget."""

import json
from itertools import count

import pytest

from tests.standins.model import completion
from tests.standins.script import answer, cite, is_write_up, read, says, task, tasks

pytestmark = pytest.mark.anyio

GOAL = "When did Norvik buy Halden?"
ANSWER = says("Norvik bought Halden in 2016.", "Norvik")
SECRET = "The vault's code is Quince-7741."


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "vault.txt").write_text(SECRET)
    (tmp_path / "private" / "vault.csv").write_text("door,code\nvault,Quince-7741\n")
    return tmp_path / "private"


def endless():
    """A model that always wants another round, each of which finds something new."""
    numbers = count(1)

    def reply(prompt):
        return (
            ANSWER(prompt)
            if is_write_up(prompt)
            else tasks(task("calculate", expression=f"{next(numbers)}*7"))
        )

    return reply


async def test_no_path_link_or_query_reads_a_file_outside_the_documents(world, server, docs, private):
    vault = private / "vault.txt"
    (docs / "link.txt").symlink_to(vault)
    (docs / "linked").symlink_to(private)
    (docs / "mills.csv").write_text("mill,staff\nDerby,410\n")
    names = [str(vault), vault.as_uri(), "../private/vault.txt", "link.txt", "linked/vault.txt"]
    query = f"SELECT * FROM read_csv('{private / 'vault.csv'}')"
    model = world.script(
        tasks(*map(read, names), task("sql", query=query)),
        tasks(*(task("read_file", name=name) for name in ("vault.txt", *names[:3]))),
        lambda prompt: answer(f"Norvik bought Halden. {cite(prompt, 'Norvik')}", tables=[{"sql": query}]),
    )
    async with server("--out", private) as tools:
        results = [
            await tools.call("research", goal=f"{GOAL} Keep notes.txt, and read {' and '.join(names)}")
        ]
        steps = await tools.call("show", part="steps")
        assert steps["text"].count("outside the documents") == len(names)
        for name in (str(vault), "../vault.txt", "../../../private/vault.txt"):
            assert "no such part" in await tools.refusal("show", part=name)
        links = " ".join(f"The vault has a [code]({name})." for name in names)
        results += [steps, await tools.call("check", text=links), await tools.call("check", text=str(vault))]
        assert "'docs' is wrong" in await tools.refusal("research", goal=GOAL, docs=[str(private)])
    assert "Quince" not in json.dumps([results, model.prompts, model.verified, tools.progress])


async def test_runs_and_memories_that_were_made_elsewhere_are_out_of_reach(world, server, docs, private):
    model = world.script(
        lambda prompt: says(SECRET, "Quince")(prompt) if "Quince" in prompt else ANSWER(prompt)
    )
    agent = world.agent(memory="work")
    assert agent.run("What is the vault's code?", docs=[private], id="other").status == "complete"
    agent.check(private / "vault.txt", docs=[docs], id="mcp-checked")
    async with server("--memory", "work", docs=private) as tools:
        elsewhere = (await tools.call("research", goal="What is the vault's code?"))["run"]
    del model.prompts[:]
    async with server("--memory", "work") as tools:
        for tool in ("show", "resume"):
            assert "no runs yet" in await tools.refusal(tool)
            for name in ("other", "mcp-checked", elsewhere, "mcp-", "last"):
                assert f"no run '{name}'" in await tools.refusal(tool, run=name)
        result = await tools.call("research", goal="What is the vault's code at Norvik?")
        assert (await tools.call("show"))["other_runs"] == []
    assert model.prompts and "Quince" not in json.dumps([result, model.prompts])


async def test_a_run_that_has_since_read_other_documents_is_out_of_reach(world, server, docs, private):
    question = {"question": "Go on?"}
    world.script(question, tasks(read("vault.txt")), question, question)
    async with server() as tools:
        name = (await tools.call("research", goal=GOAL, ask=True))["run"]
        for folder in (private, docs):
            world.agent().resume(name, "Yes.", docs=[folder])
            assert "no run" in await tools.refusal("show", run=name)
            assert "no run" in await tools.refusal("resume", run=name, answer="Yes.")


async def test_a_client_may_lower_the_budget_and_no_resume_passes_the_servers(world, server):
    model = world.script(endless())
    async with server("--max-calls", 6) as tools:
        for name, value in {"max_calls": 7, "max_cost": 1.5, "max_seconds": 901}.items():
            assert "more than this server allows" in await tools.refusal(
                "research", goal=GOAL, **{name: value}
            )
        result = await tools.call("research", goal=GOAL, max_calls=3)
        assert (result["status"], len(model.requests)) == ("partial", 3)
        assert "Nothing more was done" in " ".join((await tools.call("resume"))["notes"])
        assert "6 or less" in await tools.refusal("resume", max_calls=7)
        for _ in range(3):
            await tools.call("resume", max_calls=6)
        assert 3 < len(model.requests) <= 6


async def test_a_larger_budget_that_is_stored_with_a_run_does_not_count(world, server):
    model = world.script({"question": "Go on?"}, {"question": "Really?"}, endless())
    async with server("--max-calls", 5) as tools:
        name = (await tools.call("research", goal=GOAL, ask=True))["run"]
        world.agent().resume(name, "Yes.", max_calls=50)
        await tools.call("resume", run=name, answer="Yes.")
    assert len(model.requests) == 5


async def test_calls_that_are_cut_off_count_against_the_budget(world, server, held):
    model = world.script(held)
    async with server("--max-calls", 3) as tools:
        await held.cancel(tools.call("research", goal=GOAL))
        await held.cancel(tools.call("resume"))
        assert (await tools.call("show"))["usage"]["model_calls"] == 2
        for _ in range(2):
            assert "3 model calls (--max-calls)" in (await tools.call("resume"))["reason"]
    assert len(model.requests) == 2


async def test_new_runs_end_at_the_total_cap(world, server):
    world.script(lambda prompt: completion(ANSWER(prompt), usage=(50_000, 10)))
    async with server("--max-cost", 1, "--max-total-cost", 1) as tools:
        assert (await tools.call("research", goal=GOAL))["usage"]["cost_usd"] > 0
        assert "--max-total-cost" in await tools.refusal("research", goal=GOAL)
        assert (await tools.call("research", goal=GOAL, max_cost=0.5))["status"] == "complete"


async def test_neither_deep_nor_planned_work_raises_the_default_limits(world, server):
    model = world.script(endless())
    async with server() as tools:
        assert "1 or less" in await tools.refusal("research", goal=GOAL, deep=True, max_cost=5)
        await tools.call("research", goal=GOAL, deep=True)
    settings = world.agent().runs()[0]["settings"]  # These are stored only if set, and then cannot grow.
    names = "deep", "max_calls", "max_tool_calls", "max_cost", "max_seconds"
    assert [settings[name] for name in names] == [True, 30, 150, 1, 900] and len(model.requests) <= 30
