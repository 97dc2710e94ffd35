import json

import pytest

from headway.models.parsing import read_reply
from tests.models.asking import Plan, ask, model_at
from tests.standins.model import ModelServer, completion


@pytest.mark.parametrize(
    "text",
    [
        r"\frac{a}{b} \times \beta",
        r"\(\alpha \neq \theta\), \[\sum_i \nabla f \rightarrow \text{max}\]",
        r"$\rho \to \nu$ and $a\ne b$",
        r"\underline{x} \in \{1\}, 5\% of \bar{y} \to 0",
        r"C:\Users\files\report.txt",
    ],
)
@pytest.mark.parametrize("wrapper", ["%s", 'Here is "one, as \\promised:\n```json\n%s\n```\nDone.'])
def test_unescaped_latex_is_kept_and_escaped_latex_is_not_doubled(text, wrapper):
    for reply in (f'{{"verdict": "{text}"}}', json.dumps({"verdict": text})):
        assert read_reply([wrapper % reply], Plan, None).verdict == text


@pytest.mark.parametrize(
    "text",
    [
        "One\nunder two\n\nnext\tbeta\r\nThe end",
        "name\text\top\tan\ne.g. this\ni) that\nu = 3",
        "It costs $5\ni) and $6",
        "$$\nu = 3\n$$",
    ],
)
def test_real_newlines_and_tabs_stay_what_they_are(text):
    assert read_reply([json.dumps({"verdict": text})], Plan, None).verdict == text


def test_latex_and_real_escapes_in_one_string_both_arrive_through_the_client():
    reply = r'{"verdict": "So:\n\frac{a}{b} \times \beta\tis it.\ne.g. \"caf\u00e9\" isn\'t"}'
    call = {
        "id": "1",
        "type": "function",
        "function": {"name": "reply", "arguments": reply.replace(r"\'", "'")},
    }
    with ModelServer(reply, completion(None, "tool_calls", tool_calls=[call])) as server:
        verdicts = [ask(model_at(server), calls=1).value.verdict for _ in range(2)]
    assert verdicts == ['So:\n\\frac{a}{b} \\times \\beta\tis it.\ne.g. "café" isn\'t'] * 2
