"""Responses of the model APIs other than chat completions, and a server that replays them."""

from tests.standins.server import Reply, Server


def scripted(*replies):
    """A server that sends the replies in order, and repeats the last."""
    queue = list(replies)
    return Server(lambda request: queue.pop(0) if len(queue) > 1 else queue[0])


def failing(status, message, **more):
    return Reply({"error": {"code": status, "message": message, **more}}, status)


def claude(text, stop="end_turn", **usage):
    thinking = {"type": "thinking", "thinking": '{"verdict": "no"}', "signature": "s"}
    body = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "stop_reason": stop}
    usage = {"input_tokens": 90, "output_tokens": 20} | usage
    return Reply(body | {"content": [thinking, {"type": "text", "text": text}], "usage": usage})


def gemini(text, stop="STOP"):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": stop}
    usage = {"promptTokenCount": 90, "candidatesTokenCount": 20, "totalTokenCount": 110}
    return Reply({"candidates": [candidate], "usageMetadata": usage})


def ollama(text, stop="stop", read=90, written=20, **message):
    body = {"model": "m", "message": {"role": "assistant", "content": text, **message}, "done": True}
    return Reply(body | {"done_reason": stop, "prompt_eval_count": read, "eval_count": written})


def openai_response(text, **more):
    """A reply of OpenAI's Responses API."""
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    body = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
    usage = {"input_tokens": 90, "output_tokens": 20, "total_tokens": 110}
    return Reply(body | {"output": [message], "usage": usage} | more)


def bedrock(text):
    """A reply of Bedrock's Converse API."""
    return Reply(
        {
            "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
            "stopReason": "end_turn",
            "usage": {"inputTokens": 90, "outputTokens": 20, "totalTokens": 110},
            "metrics": {"latencyMs": 1},
        }
    )


def bedrock_error(status, name, message):
    return Reply({"message": message}, status, headers={"x-amzn-ErrorType": name})
