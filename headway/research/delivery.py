"""Hand a finished answer over: to the run's folder, to the store, and to the memory if one is named."""

from headway.answers.answer import Answer
from headway.research.node_context import Turn
from headway.state import State


def deliver(state: State, turn: Turn, answer: Answer, *, needs_sources: bool = True) -> State:
    turn.log(step=turn.step("finish", f"{answer.status.capitalize()}. {answer.reason}"))
    nothing_to_show = answer.status == "failed" and not turn.journal.having("call")
    files = [] if nothing_to_show else _publish(state, turn, answer)
    result = {"answer": answer.to_json(), "files": files, "needs_sources": needs_sources}
    turn.session.shelf.put("result", "answer", result)
    _remember(turn, answer)
    return State(
        status=answer.status, reason=answer.reason, answer=answer.text, sources=answer.sources, files=files
    )


def _publish(state: State, turn: Turn, answer: Answer) -> list[str]:
    from headway.answers.export.report import report

    journal = turn.journal
    charts = {name: data for name, data in answer.files.items() if name.endswith(".png")}
    page = report(
        answer,
        goal=state["goal"],
        evidence=journal.evidence,
        steps=journal.steps,
        usage=turn.usage,
        charts=charts,
    )
    files = answer.files | {"report.html": page.encode()}
    if turn.settings.docx:
        from headway.answers.export.word_document import to_docx

        files.setdefault("answer.docx", to_docx(answer, charts))
    return turn.session.publish(files)


def _remember(turn: Turn, answer: Answer) -> None:
    if answer.findings and (memory := turn.session.memory()):
        evidence, run_id = turn.journal.evidence, turn.session.shelf.run_id
        findings = [(found.text, [evidence[id] for id in found.evidence]) for found in answer.findings]
        turn.session.offload(lambda: memory.remember(run_id, findings, turn.settings.docs))
