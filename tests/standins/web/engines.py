"""The web search providers. Like careless real ones, they ignore site and date filters."""

from html import escape

from tests.standins.server import Reply

TAVILY_KEY = "tvly-standin-0123456789"
SERPAPI_KEY = "serpapi-standin-0123456789"
PUBLIC_SUFFIXES = {"gov", "edu", "gov.uk"}


def hits(web, query):
    found = [
        {"title": e.title, "url": web.page_url(e.key), "text": e.snippet(query), "date": web.dates.get(e.key)}
        for e in web.index.find(query)[:8]
    ]
    return [{"date": None} | hit for hit in web.extra_hits] + found


def tavily(web, request):
    if request.headers.get("authorization") != f"Bearer {TAVILY_KEY}":
        return Reply({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
    query = request.json["query"]
    if len(query) > 400:
        return Reply({"detail": {"error": "Query is too long."}}, 400)
    if all(word.startswith("site:") for word in query.split()):
        return Reply({"detail": {"error": "Query cannot consist only of site: operators."}}, 400)
    for name in ("include_domains", "exclude_domains"):
        if (domains := request.json.get(name)) and set(domains) <= PUBLIC_SUFFIXES:
            return Reply({"detail": {"error": f"All domains in {name} are invalid: {domains}."}}, 400)
    results = [
        {"title": h["title"], "url": h["url"], "content": h["text"], "published_date": h["date"]}
        for h in hits(web, query)[: request.json.get("max_results", 5)]
    ]
    return Reply({"query": query, "results": results, "response_time": 0.1})


def serpapi(web, request):
    if (key := request.query.get("api_key")) != SERPAPI_KEY:
        return Reply({"error": f"Invalid API key: {key}"}, 401)
    results = [
        {"title": h["title"], "link": h["url"], "snippet": h["text"], "date": h["date"]}
        for h in hits(web, request.query["q"])
    ]
    body = {"organic_results": results} if results else {"error": "Google hasn't returned any results."}
    box = {"answer_box": web.answer_box} if web.answer_box else {}
    return Reply({"search_metadata": {"status": "Success"}} | body | box)


def searxng(web, request):
    if request.query.get("format") != "json":
        return Reply("<html><body>Results</body></html>")
    results = [
        {"title": h["title"], "url": h["url"], "content": h["text"], "publishedDate": h["date"]}
        for h in hits(web, request.query["q"])
    ]
    return Reply({"results": results, "answers": web.answers, "infoboxes": [], "unresponsive_engines": []})


def duckduckgo(web, request):
    results = "".join(
        f'<div class="result__body"><h2>{escape(h["title"])}</h2>'
        f'<a href="{escape(h["url"])}">{escape(h["text"])}</a></div>'
        for h in hits(web, request.query["q"])
    )
    return Reply(f"<html><body>{results}</body></html>")
