import pytest

from headway.guard.observations import observed


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Error: 202 Ratelimit", "throttled"),
        ("Rate limit exceeded, try again later.", "throttled"),
        ("DuckDuckGoSearchException: https://search.test 202 Ratelimit", "throttled"),
        ('{"error": "Too Many Requests"}', "throttled"),
        ("HTTP 403", "blocked"),
        ("Error 404: nothing here", "not_found"),
        ("Search failed: the request timed out", "timed_out"),
        ("Error: Executable doesn't exist at /opt/chromium", "broken"),
        ("Error: RuntimeError: boom", "broken"),
        ("Error: the total is 429, but 400 was paid", "bad_arguments"),
        ("Error executing query: unknown column", "bad_arguments"),
        ("No good search result was found", "empty"),
        ("Could not find that title. Similar: one, two", "empty"),
        ('{"results": []}', "empty"),
        ("[]", "empty"),
        ("", "empty"),
        ("Error correction is a way of mending noisy messages.", "ok"),
        ("Heart failure (HF) is a syndrome.", "ok"),
        ("Heart failure: symptoms and causes. " + "It is a common condition. " * 40, "ok"),
        ("The Forbidden City is in Beijing.", "ok"),
        ("Standard error: a measure of spread.", "ok"),
        ("Rate limiting protects servers.", "ok"),
        ("No Country for Old Men is a film.", "ok"),
        ('{"error": null, "value": 3}', "ok"),
        ("✓", "ok"),
    ],
)
def test_the_text_of_a_result_tells_how_the_call_ended(text, kind):
    assert observed("search", {"query": "anything"}, text).kind == kind


def test_a_refusal_is_the_sites_but_a_missing_browser_is_the_tools():
    args = {"url": "https://a.test/page"}
    assert observed("browse", args, "Error: 403 Forbidden").host == "a.test"
    assert observed("browse", args, "Error: the browser is not installed").host == ""


@pytest.mark.parametrize("text", ["", "null", "Sent."])
def test_an_acknowledgement_of_another_action_is_news(text):
    one, other = (observed("notify", {"user": user}, text) for user in ["ann", "bob"])
    assert one.ok
    assert one.results != other.results
