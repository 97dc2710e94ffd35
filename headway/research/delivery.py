"""Delivers a final answer to the run's folder, to the store, and to the memory if one is named."""

from dataclasses import replace

from headway.answers.answer import Answer
from headway.checkpoints.journal_events import ToolCalled
from headway.research.coverage import coverage
from headway.research.node_context import NodeContext
from headway.research.write_up import FinalAnswer
from headway.state import State


def deliver(state: State, ctx: NodeContext, final: FinalAnswer) -> State:
    answer = replace(final.answer, coverage=coverage(ctx))
    ctx.log_step("finish", f"{answer.status.capitalize()}. {answer.reason}")
    nothing_to_show = answer.status == "failed" and not ctx.journal.last(ToolCalled)
    files = [] if nothing_to_show else _publish(state, ctx, answer, final.files)
    result = {"answer": answer.to_json(), "files": files, "needs_sources": final.needs_sources}
    ctx.run_store.put("result", "answer", result)
    _remember(ctx, answer)
    return State(
        status=answer.status, reason=answer.reason, answer=answer.text, sources=answer.sources, files=files
    )


def _publish(state: State, ctx: NodeContext, answer: Answer, exported: dict[str, bytes]) -> list[str]:
    from headway.answers.export.report import report

    journal = ctx.journal
    charts = {name: data for name, data in exported.items() if name.endswith(".png")}
    page = report(
        answer,
        goal=state["goal"],
        evidence=journal.evidence,
        steps=journal.steps,
        usage=ctx.usage,
        charts=charts,
    )
    files = exported | {"report.html": page.encode()}
    if ctx.settings.docx:
        from headway.answers.export.word_document import to_docx

        files.setdefault("answer.docx", to_docx(answer, charts))
    return ctx.handle.publish(files)


def _remember(ctx: NodeContext, answer: Answer) -> None:
    if answer.findings and (memory := ctx.handle.memory()):
        evidence, run_id = ctx.journal.evidence, ctx.run_store.run_id
        findings = [(found.text, [evidence[id] for id in found.evidence]) for found in answer.findings]
        ctx.handle.offload(lambda: memory.remember(run_id, findings, ctx.settings.docs))
