"""MediaWiki's action API, as it is without CirrusSearch: search, which wants every term, and parse."""

from tests.standins.server import Reply
from tests.standins.web.index import terms


def error(code):
    body = {"error": {"code": code, "info": f"The request failed with {code}."}}
    return Reply(body, headers={"MediaWiki-API-Error": code})


def wikipedia(web, request):
    reply = answer(web, request)
    reply.headers["Cache-Control"] = f"private, must-revalidate, max-age={request.query.get('maxage', 0)}"
    return reply


def answer(web, request):
    language = request.path.split("/")[-2]

    def in_edition(entries):
        return [e for e in entries if e.html and web.languages.get(e.key, language) == language]

    if request.query.get("action") == "parse":
        title = request.query["page"].replace("_", " ")
        for entry in in_edition(web.index.entries()):
            if entry.title.replace("_", " ") == title:
                return Reply({"parse": {"title": entry.title, "pageid": 1, "text": entry.html}})
        return error("missingtitle")

    query = request.query["gsrsearch"]
    if len(query) > 300:
        return error("cirrussearch-query-too-long")
    found = in_edition(web.index.find(query, share=1))[: int(request.query.get("gsrlimit", 10))]
    if request.query.get("gsrwhat") != "text":
        found = [entry for entry in found if entry.title_terms >= set(terms(query))]
    else:
        found = [entry for entry in found if set(terms(entry.text)) & set(terms(query))]
    pages = [
        {"title": e.title, "index": n, "extract": e.text[:500], "fullurl": web.page_url(e.key)}
        | ({"pageprops": {"disambiguation": ""}} if "may refer to" in e.text[:300] else {})
        for n, e in enumerate(found, 1)
    ]
    # The real API lists pages in no useful order; `index` has their rank.
    return Reply({"batchcomplete": True} | ({"query": {"pages": pages[::-1]}} if pages else {}))
