"""Verified findings, kept across runs with the passages that back them.

Under ("memory", NAME) the store holds "findings", which are small and all scanned on recall, and
"passages", of which only those of the relevant findings are fetched.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, GetOp, PutOp

from headway.checkpoints.run_store import EVERYTHING
from headway.evidence import Passage, text_size
from headway.reading.file_versions import changed_files, describe_changes, files_of
from headway.reading.terms import question_terms

MAX_FINDINGS = 20
_BATCH = 500
_RECALLED = "Recalled from an earlier run"

# Models differ in how similar they rate unrelated texts, so similarity is measured relative to these.
_UNRELATED = ["A violin has four strings.", "Rinse the rice before cooking it.", "The parcel arrived late."]
_MIN_SIMILARITY = 0.4

Finding = dict[str, Any]


class Memory:
    def __init__(self, store: BaseStore, name: str, embeddings: Embeddings | None = None) -> None:
        self._store = store
        self._findings = ("memory", _digest(name), "findings")
        self._passages = ("memory", _digest(name), "passages")
        self._embeddings = embeddings

    def remember(
        self, run_id: str, findings: Sequence[tuple[str, Sequence[Passage]]], docs: Sequence[Path]
    ) -> None:
        """Keep verified claims with the passages that back them. The call is idempotent."""
        backed = [(claim, passages) for claim, passages in findings if claim.strip() and passages]
        run, given = _digest(run_id), _resolved(docs)
        vectors = self._vectors([claim for claim, _ in backed])
        writes = []
        for (claim, passages), vector in zip(backed, vectors, strict=True):
            # Stored as escaped JSON, since Postgres refuses NUL, and both stores refuse a lone surrogate.
            bodies = [json.dumps(asdict(_for_storage(passage))) for passage in passages]
            keys = [_digest(run, body) for body in bodies]
            for key, body in zip(keys, bodies, strict=True):
                writes.append(PutOp(self._passages, key, {"run": run, "body": body}, index=False))
            finding = {
                "run": run,
                "terms": " ".join(question_terms(" ".join([claim, *(p.title for p in passages)]))),
                "needs": json.dumps(_required_paths(passages, given)),
                "passages": keys,
                "read_at": max(passage.read_at for passage in passages),
            }
            writes.append(PutOp(self._findings, _digest(run, claim, *keys), finding | vector, index=False))
        _write(self._store, writes)

    def recall(
        self, goal: str, docs: Sequence[Path], budget: int, notify: Callable[[str], None] = lambda line: None
    ) -> list[Passage]:
        """The passages behind the findings that match the goal, best first, within `budget` characters.

        A finding is left out if a local file that backs it has changed.
        """
        findings = [item.value for item in self._store.search(self._findings, limit=EVERYTHING)]
        given = _resolved(docs)
        needs = {finding["needs"] for finding in findings}
        met = {need for need in needs if all(_covers(given, Path(path)) for path in json.loads(need))}
        recalled: dict[tuple[str, str], Passage] = {}
        changed: list[Path] = []
        for finding in self._relevant(goal, [finding for finding in findings if finding["needs"] in met]):
            passages = self._read(finding)
            if files := [file for passage in passages for file in changed_files(passage)]:
                changed += files
                continue
            new = {(p.url, p.text): p for p in passages if (p.url, p.text) not in recalled}
            if (size := text_size(new.values())) <= budget:
                recalled |= new
                budget -= size
        if changed:
            notify(f"Some findings in the memory were not recalled, because {describe_changes(changed)}.")
        return [_as_recalled(passage) for passage in recalled.values()]

    def _relevant(self, goal: str, findings: list[Finding]) -> list[Finding]:
        wanted = set(question_terms(goal))
        scores = [_overlap(wanted, finding["terms"].split()) for finding in findings]
        for at, similarity in self._similarity(goal, findings).items():
            scores[at] += similarity if similarity >= _MIN_SIMILARITY else 0
        floor = max(scores, default=0) / 2
        kept = [at for at, score in enumerate(scores) if score and score >= floor]
        kept.sort(key=lambda at: (round(scores[at], 3), findings[at]["read_at"]), reverse=True)
        return [findings[at] for at in kept[:MAX_FINDINGS]]

    def _read(self, finding: Finding) -> list[Passage]:
        items: list[Any] = self._store.batch([GetOp(self._passages, key) for key in finding["passages"]])
        if not all(items):  # its run is being deleted
            return []
        fields = [json.loads(item.value["body"]) for item in items]
        return [Passage(**one | {"inputs": [tuple(pair) for pair in one["inputs"]]}) for one in fields]

    def _vectors(self, claims: list[str]) -> list[dict[str, str]]:
        if self._embeddings is None or not claims:
            return [{} for _ in claims]
        rows = _normalized(self._embeddings.embed_documents(claims)).astype("<f2")
        model = _model_of(self._embeddings, rows.shape[1])
        return [{"model": model, "vector": base64.b64encode(row.tobytes()).decode()} for row in rows]

    def _similarity(self, goal: str, findings: list[Finding]) -> dict[int, float]:
        """For each finding with a vector from the same model: 0 if unrelated to the goal, up to 1."""
        if self._embeddings is None or not findings:
            return {}
        import numpy as np

        query = _normalized([self._embeddings.embed_query(goal)])[0]
        model = _model_of(self._embeddings, len(query))
        usable = [at for at, finding in enumerate(findings) if finding.get("model") == model]
        packed = b"".join(base64.b64decode(findings[at]["vector"]) for at in usable)
        cosines = np.frombuffer(packed, "<f2").reshape(-1, len(query)).astype("f4") @ query
        chance = np.median(_normalized(self._embeddings.embed_documents(_UNRELATED)) @ query).clip(0, 0.99)
        return dict(zip(usable, ((cosines - chance) / (1 - chance)).tolist(), strict=True))


def forget(store: BaseStore, run_id: str) -> None:
    """Remove a run's findings from every memory."""
    items = store.search(("memory",), filter={"run": _digest(run_id)}, limit=EVERYTHING)
    _write(store, [PutOp(item.namespace, item.key, None) for item in items])


def _write(store: BaseStore, writes: list[PutOp]) -> None:
    for start in range(0, len(writes), _BATCH):
        store.batch(writes[start : start + _BATCH])


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _overlap(wanted: set[str], words: list[str]) -> float:
    """The share of the goal's terms that a finding has, or 0 if that could be chance."""
    shared = len(wanted.intersection(words))
    half_of_the_goal = shared >= max(min(2, len(wanted)), len(wanted) / 2)
    much_of_the_finding = shared >= max(3, len(words) / 3)  # a long goal has many terms besides its subject
    return shared / len(wanted) if shared and (half_of_the_goal or much_of_the_finding) else 0.0


def _normalized(vectors: list[list[float]]) -> Any:
    import numpy as np

    rows = np.array(vectors, "f4")
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)


def _model_of(embeddings: Embeddings, size: int) -> str:
    names = [getattr(embeddings, key, None) for key in ("model", "model_name", "model_id")]
    return ":".join(
        [type(embeddings).__name__, *(name for name in names if isinstance(name, str)), str(size)]
    )


def _resolved(paths: Iterable[Path]) -> list[Path]:
    return [Path(path).expanduser().resolve() for path in paths]


def _covers(given: list[Path], path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in given)


def _required_paths(passages: Sequence[Passage], given: list[Path]) -> list[str]:
    """The paths that a later run must be given: all of this run's, since any may have shaped the claim."""
    cited = _resolved(file for passage in passages for file in files_of(passage))
    return sorted({str(path) for path in [*given, *(path for path in cited if not _covers(given, path))]})


def _for_storage(passage: Passage) -> Passage:
    """The passage without its table name and its "recalled" note, which apply only within one run."""
    about = passage.about.partition("\n")[2] if passage.about.startswith(_RECALLED) else passage.about
    return replace(passage, table="", about="" if passage.table else about)


def _as_recalled(passage: Passage) -> Passage:
    when = f"; read on {passage.read_at[:10]}" if passage.read_at else ""
    return replace(passage, about=f"{_RECALLED}{when}. It may be out of date.\n{passage.about}".strip())
