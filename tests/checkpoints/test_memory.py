from dataclasses import replace
from pathlib import Path

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore

from headway.checkpoints.memory import Memory, forget
from headway.evidence import Passage
from headway.reading.file_versions import version_of

READ = "2026-03-04T10:00:00Z"
TOWER = Passage(
    "Work on the Skerry lighthouse ended in 1871.", "Skerry", "https://example.org/s", read_at=READ
)
CAKE = Passage("Bake for 40 minutes.", "Recipes", "https://example.org/c", read_at=READ)
FINDINGS = [
    ("The Skerry lighthouse was built in 1871.", [TOWER]),
    ("A sponge cake bakes in 40 minutes.", [CAKE]),
]
GOAL = "When was the Skerry lighthouse built?"


@pytest.fixture(params=["sqlite", "in memory"])
def store(request):
    if request.param == "in memory":
        yield InMemoryStore()
        return
    with SqliteStore.from_conn_string(":memory:") as store:
        store.setup()
        yield store


def texts(memory, goal=GOAL, docs=(), budget=5000):
    return [passage.text for passage in memory.recall(goal, docs, budget)]


def everything(store):
    return store.search(("memory",), limit=1000)


class Topics(Embeddings):
    """A dimension for each topic, and a large one that all texts share, as in many real models."""

    def __init__(self, model="first", topics=(("lighthouse", "beacon"), ("cake", "dessert"))):
        self.model, self.topics = model, topics

    def embed_query(self, text):
        hits = [float(any(word in text for word in topic)) for topic in self.topics]
        return [*hits, float(not any(hits)), 2.0]

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def test_the_source_of_a_relevant_finding_is_recalled_with_its_date(store):
    Memory(store, "m").remember("r1", FINDINGS, [])
    (passage,) = Memory(store, "m").recall(GOAL, [], 5000)
    assert replace(passage, about="") == TOWER
    assert "Recalled" in passage.about and "2026-03-04" in passage.about


@pytest.mark.parametrize(
    "goal", ["When was the Eiffel Tower built?", "What is the capital of Peru?", "", "?"]
)
def test_an_unrelated_goal_recalls_nothing(store, goal):
    memory = Memory(store, "m")
    memory.remember("r1", FINDINGS, [])
    assert texts(memory, goal) == []


@pytest.mark.parametrize(
    ("claim", "goal"),
    [
        ("東京タワーの高さは333メートルです。", "東京タワーの高さは？"),
        ("남산타워의 높이는 236미터이다.", "남산타워 높이는 얼마인가?"),
        (FINDINGS[0][0], f"Write a short, friendly leaflet for visiting school classes and parents. {GOAL}"),
    ],
)
def test_goals_of_any_script_and_length_recall(store, claim, goal):
    memory = Memory(store, "m")
    memory.remember("r1", [(claim, [TOWER])], [])
    assert texts(memory, goal) == [TOWER.text]


def test_a_claim_with_no_source_is_not_kept(store):
    Memory(store, "m").remember("r1", [(FINDINGS[0][0], [])], [])
    assert everything(store) == []


def test_remembering_twice_keeps_one_copy(store):
    memory = Memory(store, "m")
    memory.remember("r1", FINDINGS, [])
    count = len(everything(store))
    memory.remember("r1", FINDINGS, [])
    assert len(everything(store)) == count


def test_a_passage_found_by_several_runs_is_recalled_once_with_its_latest_date(store):
    memory = Memory(store, "m")
    for year in ("2024", "2026", "2025"):
        memory.remember(year, [(FINDINGS[0][0], [replace(TOWER, read_at=f"{year}-01-01")])], [])
    assert [passage.read_at for passage in memory.recall(GOAL, [], 5000)] == ["2026-01-01"]


def test_a_recalled_passage_keeps_its_first_date_and_loses_its_table(store):
    memory = Memory(store, "m")
    memory.remember("r1", [(FINDINGS[0][0], [replace(TOWER, table="t_1", about="t_1 has 9 rows")])], [])
    first = memory.recall(GOAL, [], 5000)
    memory.remember("r2", [(FINDINGS[0][0], first)], [])
    forget(store, "r1")
    assert memory.recall(GOAL, [], 5000) == first
    assert "t_1" not in first[0].table + first[0].about


def test_any_name_is_a_memory_of_its_own(store):
    names = ["a", "ab", "a.b", "A", "a%", "*", "", "langgraph", "記憶", "a\x00\ud800"]
    for at, name in enumerate(names):
        Memory(store, name).remember("r1", [(FINDINGS[0][0], [replace(TOWER, text=f"{at}\x00\ud800")])], [])
    assert [texts(Memory(store, name)) for name in names] == [[f"{at}\x00\ud800"] for at in range(len(names))]


@pytest.mark.parametrize(
    ("given", "recalled"),
    [
        ([], False),
        (["papers"], False),
        (["papers/one.pdf", "sales.csv"], False),
        (["papers2", "sales.csv"], False),
        (["sales.csv", "papers/../papers"], True),
        (["."], True),
    ],
)
def test_findings_of_a_run_with_documents_reach_only_runs_that_have_them_all(store, given, recalled):
    memory = Memory(store, "m")
    memory.remember("r1", FINDINGS, [Path("papers"), Path("sales.csv")])
    assert bool(texts(memory, docs=[Path(path) for path in given])) is recalled


def test_the_same_relative_path_in_another_folder_is_another_document(store, monkeypatch):
    memory = Memory(store, "m")
    memory.remember("r1", FINDINGS, [Path("papers")])
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert texts(memory, docs=[Path("papers")]) == []


def test_a_computation_over_a_file_needs_that_file(store):
    sales = Path("my sales.csv").resolve()
    total = Passage("total\n42", "SQL", "tool:sql", "computation", inputs=[("sales", sales.as_uri())])
    sales.write_text("amount\n42\n")
    total = replace(total, version=version_of([sales]))
    memory = Memory(store, "m")
    memory.remember("r1", [(FINDINGS[0][0], [total])], [])
    assert texts(memory) == []
    assert memory.recall(GOAL, [sales], 5000)[0].inputs == total.inputs


def test_a_finding_is_recalled_whole_within_the_budget_or_not_at_all(store):
    memory = Memory(store, "m")
    memory.remember("r1", [(FINDINGS[0][0], [TOWER, CAKE])], [])
    size = len(TOWER.text + CAKE.text)
    assert (len(texts(memory, budget=size)), texts(memory, budget=size - 1)) == (2, [])


def test_forgetting_a_run_clears_it_from_every_memory_and_spares_the_rest(store):
    for name in "ab":
        Memory(store, name).remember("r1", FINDINGS, [])
    Memory(store, "a").remember("r10", FINDINGS[:1], [])
    forget(store, "r1")
    assert (texts(Memory(store, "a")), texts(Memory(store, "b"))) == ([TOWER.text], [])
    forget(store, "r10")
    assert everything(store) == []


def test_embeddings_recall_by_meaning_and_only_what_is_close(store):
    memory = Memory(store, "m", Topics())
    memory.remember("r1", FINDINGS, [])
    assert (texts(memory, "age of the beacon"), texts(memory, "tax law")) == ([TOWER.text], [])


@pytest.mark.parametrize(
    "other", [None, DeterministicFakeEmbedding(size=64), Topics("second", (("cake",), ("beacon",)))]
)
def test_vectors_of_another_model_are_passed_over_and_keywords_still_work(store, other):
    Memory(store, "m", Topics()).remember("r1", FINDINGS, [])
    memory = Memory(store, "m", other)
    assert (texts(memory), texts(memory, "age of the beacon")) == ([TOWER.text], [])


def test_one_finding_is_found_among_thousands(store):
    memory = Memory(store, "m")
    others = [(f"Bridge number {n} was built of stone.", [replace(CAKE, text=str(n))]) for n in range(2000)]
    memory.remember("r1", [*others, *FINDINGS], [])
    assert texts(memory) == [TOWER.text]


@pytest.mark.real_model
def test_minilm_recalls_a_paraphrase_and_not_an_unrelated_goal(store):
    pytest.importorskip("onnxruntime")
    from headway.checkpoints.embeddings import MiniLM

    memory = Memory(store, "m", MiniLM())
    memory.remember("r1", FINDINGS, [])
    assert texts(memory, "How long should a dessert stay in the oven?") == [CAKE.text]
    assert texts(memory, "Who won the 1994 World Cup?") == []
