"""The `arxiv` tool: finds the abstracts of the papers that are about a query."""

import re
from datetime import date
from functools import partial
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from pydantic import Field

from headway.background import in_thread
from headway.evidence import Passage
from headway.reading.blocks import tidy
from headway.reading.terms import keywords
from headway.settings import Settings
from headway.tools.arguments import Arguments
from headway.tools.providers.provider import Query
from headway.tools.rate_limit import RateLimit
from headway.tools.service_client import RetryBudget, ServiceClient, request_timeout
from headway.tools.tool import Attempt, Context, Outcome, Tool
from headway.tools.web import http
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import Response

if TYPE_CHECKING:
    from arxiv import Result

NAME = "arxiv"
SITE = "arxiv.org"
RATE_LIMIT = RateLimit(1, 3, at_once=1)
PAPERS_REQUESTED = 15
PAPERS_KEPT = 6
MAX_TERMS = 8
ATOM = "{http://www.w3.org/2005/Atom}"
TOTAL = "{http://a9.com/-/spec/opensearch/1.1/}totalResults"
PAPER_ID = re.compile(r"\b\d{4}\.\d{4,5}(?:v\d+)?\b")


class ArxivArguments(Arguments):
    query: str = Field(min_length=1, description="English keywords")


def arxiv_tool(settings: Settings) -> Tool:
    async def run(args: dict[str, object], context: Context) -> Outcome:
        query = Query(ArxivArguments.model_validate(args).query, since=settings.since, until=settings.until)
        service = ServiceClient.source(NAME, RATE_LIMIT, settings, RetryBudget())
        try:
            papers = await find(query, service)
        except RequestError as error:
            return service.outcome(error)
        passages: list[Passage] = []
        room = context.budget
        for passage in map(_passage, papers[:PAPERS_KEPT]):
            if (room := room - len(passage.text)) >= 0 or not passages:
                passages.append(passage)
        unused = " ".join(_terms(query)[MAX_TERMS:])
        left_out = unused and f" Only the first {MAX_TERMS} keywords were used, and not: {unused}."
        if not passages:
            detail = f"arxiv has no paper about that.{left_out}"
            return Outcome("empty", detail, attempts=[Attempt(NAME, "empty", detail)])
        detail = f"These are the best {len(passages)} of {len(papers)} or more." * (
            len(passages) < len(papers)
        )
        attempt = Attempt(NAME, "ok", f"arxiv found {len(papers)}.")
        return Outcome("ok", f"{detail}{left_out}".strip(), attempts=[attempt], passages=passages)

    return Tool(
        NAME, "Find scientific papers' abstracts.", ArxivArguments.terse_schema(), run, providers=(NAME,)
    )


def _terms(query: Query) -> list[str]:
    """Split at all punctuation, since arXiv reads a hyphen as "not" and other marks as query syntax."""
    return re.findall(r"[^\W_]+", " ".join(keywords(query.text)).lower())


async def find(query: Query, service: ServiceClient) -> list["Result"]:
    terms = _terms(query)[:MAX_TERMS]
    ids = PAPER_ID.findall(query.text)
    if not terms and not ids:
        raise RequestError("bad_arguments", "needs some keywords")
    settings = service.settings
    request = partial(_search, "" if ids else _expression(terms, query), ids, settings)
    papers = await service.request(
        request, seconds=2 * request_timeout(settings), wait=settings.tool_timeout / 2
    )
    return [
        p for p in papers if query.admits(p.published.date()) and (ids or _is_about(p, terms, query.text))
    ]


def _expression(terms: list[str], query: Query) -> str:
    """An arXiv query for papers with every term. With four terms or more, any one may be missing."""
    groups = [terms] if len(terms) < 4 else [terms[:i] + terms[i + 1 :] for i in range(len(terms))]
    clauses = [" AND ".join(f"all:{term}" for term in group) for group in groups]
    expression = clauses[0] if len(clauses) == 1 else " OR ".join(f"( {clause} )" for clause in clauses)
    if not query.since and not query.until:
        return expression
    since, until = query.since or date(1991, 1, 1), query.until or date.today()
    return f"( {expression} ) AND submittedDate:[{since:%Y%m%d}0000 TO {until:%Y%m%d}2359]"


def _is_about(paper: "Result", terms: list[str], query: str) -> bool:
    """Whether the paper has the terms. It may lack one, if the rest hold the name or are at least four."""
    text = " ".join([paper.title, paper.summary, *(author.name for author in paper.authors)]).lower()
    # Terms are matched by prefix, so that "networks" finds "network".
    lacking = [
        term for term in terms if not re.search(rf"\b{re.escape(term[: max(4, len(term) - 3)])}", text)
    ]
    names = [w.lower() for w in re.findall(r"[^\W_]+", query) if w[0].isupper() and w.lower() in terms]
    if len(lacking) != 1:
        return not lacking
    if 0 < len(names) < len(terms):
        return len(terms) >= 4 and names[-1] not in lacking
    return len(terms) >= 5


async def _search(expression: str, ids: list[str], settings: Settings) -> list["Result"]:
    """The arxiv package only parses the feed. Its client has no timeout and ignores system certificates."""
    params = {
        "search_query": expression,
        "id_list": ",".join(ids),
        "sortBy": "relevance",
        "max_results": PAPERS_REQUESTED,
    }
    return await in_thread(_papers, await http.get(settings.arxiv_url, params, settings))


def _papers(response: Response) -> list["Result"]:
    from arxiv import _feed

    _check(response)
    papers: list[Result] = _feed.parse(response.body).results
    return papers


def _check(response: Response) -> None:
    """Raise RequestError for a refusal, which the package's parser would take for an empty feed."""
    if response.status in (406, 503):
        raise RequestError("throttled", response.error_text, retry_after=response.retry_after)
    response.check_service()
    try:
        feed = ElementTree.fromstring(response.body)
        total = int(feed.findtext(TOTAL, ""))
    except (ElementTree.ParseError, ValueError):
        raise RequestError("broken", "sent something other than its usual feed", retry_after=0) from None
    if "/api/errors" in feed.findtext(f"{ATOM}entry/{ATOM}id", ""):
        raise RequestError(
            "bad_arguments", f"refused the query: {feed.findtext(f'{ATOM}entry/{ATOM}summary')}"
        )
    if total and feed.find(f"{ATOM}entry") is None:
        raise RequestError("throttled", f"counted {total} papers and sent none", retry_after=0)


def _passage(paper: "Result") -> Passage:
    names = [author.name for author in paper.authors]
    authors = ", ".join(names[:5]) + (" et al" if len(names) > 5 else "")
    text = f"{paper.title}. {authors}. arXiv, {paper.published:%Y-%m-%d}. {paper.summary}"
    url = paper.entry_id.replace("http://", "https://")
    about = f"abstract only; the full text is at {paper.pdf_url}" if paper.pdf_url else "abstract only"
    return Passage(tidy(text), tidy(paper.title), url, section="Abstract", about=about)
