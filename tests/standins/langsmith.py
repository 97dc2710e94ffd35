"""A stand-in for LangSmith's ingestion API."""

from tests.standins.server import Reply, Server


class LangSmith(Server):
    """It offers no compression, so the traces that it is sent can be searched as text."""

    def respond(self, request):
        return Reply({"version": "0.12.0"} if request.path.endswith("/info") else {})

    def env(self):
        return {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": self.url, "LANGSMITH_API_KEY": "lsv2-test"}

    @property
    def received(self):
        return b"".join(request.body for request in self.requests).decode(errors="replace")
