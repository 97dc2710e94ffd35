"""A LangChain model that replies from a list, for runs that need no HTTP server."""

import json
from collections.abc import Callable

from langchain_core.language_models import FakeListChatModel

from tests.standins.verifier import by_words, is_request


class ListModel(FakeListChatModel):
    """The verifier's requests are outside the list: `verifier` answers them, and `verified` keeps them."""

    verifier: Callable = by_words
    verified: list[str] = []  # noqa: RUF012 (Pydantic copies a default.)

    def _call(self, messages, *args, **kwargs):
        prompt = "\n\n".join(message.text for message in messages)
        if not is_request(prompt):
            return super()._call(messages, *args, **kwargs)
        self.verified.append(prompt)
        return json.dumps(self.verifier(prompt))
