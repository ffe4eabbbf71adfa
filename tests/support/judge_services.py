"""Stand-ins for the services that judges run on. Each enforces its service's known rules."""

import json
from urllib.parse import urlsplit

from tests.support.judges import Reply, completion, error, judgment_text

MISTRAL_FIELDS = {"model", "messages", "temperature", "top_p", "max_tokens", "random_seed", "response_format"}


def _schema(request):
    return request.body["response_format"]["json_schema"]


def _tokens(request):
    return sum(len(message["content"]) for message in request.body["messages"]) // 2


def _usage(prompt_tokens):
    return {"prompt_tokens": prompt_tokens, "completion_tokens": 20}


def _strict_schema_reply(request):
    if not _schema(request).get("strict"):
        return completion("On the whole, I would say so.")
    schema = _schema(request)["schema"]
    if "maxLength" in json.dumps(schema):
        return error(400, "Invalid schema for response_format: 'maxLength' is not permitted.")
    if schema.get("additionalProperties") is not False or set(schema["required"]) != set(
        schema["properties"]
    ):
        return error(400, "Invalid schema for response_format: every property must be required.")
    return completion(judgment_text(request), usage=_usage(_tokens(request)))


def openai(request):
    if request.headers["Authorization"] != "Bearer the-key":
        return error(401, "Incorrect API key provided.", "invalid_api_key")
    return _strict_schema_reply(request)


def openai_reasoning(request):
    if request.body.get("temperature", 1) != 1:
        return error(400, "Unsupported value: 'temperature' does not support that.", "unsupported_value")
    if "max_tokens" in request.body:
        return error(400, "Unsupported parameter: 'max_tokens'.", "unsupported_parameter")
    return openai(request)


def azure(request):
    address = urlsplit(request.path)
    if (
        not address.path.endswith("/deployments/d/chat/completions")
        or address.query != "api-version=2024-10-21"
    ):
        return error(404, "Resource not found", "404")
    if request.headers["api-key"] != "the-key" or request.headers["Authorization"]:
        return error(401, "Access denied due to invalid subscription key.", "401")
    return _strict_schema_reply(request)


def anthropic(request):
    if _schema(request).get("strict") is not True:
        return error(400, "response_format.json_schema.strict: Field required")
    return openai(request)


def anthropic_without_temperature(request):
    if "temperature" in request.body:
        return error(400, "`temperature` is deprecated for this model.")
    return anthropic(request)


def anthropic_ignoring_the_schema(request):
    return completion(f"```json\n{judgment_text(request)}\n```")


def mistral(request):
    if extra := sorted(set(request.body) - MISTRAL_FIELDS):
        detail = [{"loc": ["body", name], "msg": "Extra inputs are not permitted"} for name in extra]
        return Reply({"object": "error", "message": {"detail": detail}}, 422)
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"label": "no"}'}]}
    return completion([thinking, {"type": "text", "text": judgment_text(request)}])


def vllm(request):
    if _tokens(request) > 2048:
        message = "This model's maximum context length is 2048 tokens."
        return Reply({"object": "error", "message": message, "code": 400}, 400)
    return completion(f"<think>Let me see.</think>\n{judgment_text(request)}", usage=_usage(_tokens(request)))


def ollama(context=2048, cut_to=None, fingerprint="fp_ollama"):
    """Return a server that silently cuts a prompt that passes its context, and then says "yes"."""

    def service(request):
        is_cut = _tokens(request) > context
        return completion(
            '{"label": "yes"}' if is_cut else judgment_text(request),
            "length" if request.body.get("max_tokens") == 1 else "stop",
            usage=_usage(cut_to or context if is_cut else _tokens(request)),
            system_fingerprint=fingerprint,
        )

    return service
