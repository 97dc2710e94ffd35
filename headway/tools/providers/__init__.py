"""The web search providers, in their default order. Wikipedia is always searched in parallel."""

from headway.tools.providers import duckduckgo, searxng, serpapi, tavily

PROVIDERS = [
    tavily.PROVIDER,
    serpapi.PROVIDER,
    searxng.PROVIDER,
    duckduckgo.PROVIDER,
]
