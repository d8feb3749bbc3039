"""Each maker's real library, against a server that speaks its protocol."""

import json

import pytest

from apps.core.actors import SYSTEM
from apps.llm.endpoints import ADDRESSES
from apps.llm.services import declare_provider
from tests.support.openrouter import KEY, listed
from tests.support.people import PIPELINE
from tests.support.services import Answer, Service

TOOL = "data_status"
AMBIENT = "from-the-environment"


def openai_reply(request, text="Bonjour !"):
    body = request.json
    message = {"role": "assistant", "content": text}
    if body["messages"][-1]["role"] != "tool" and "response_format" not in body:
        call = {"id": "call_1", "type": "function", "function": {"name": TOOL, "arguments": "{}"}}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "provider": "Loopback",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop" if message["content"] else "tool_calls"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def responses_reply(request):
    body = request.json
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": TOOL, "arguments": "{}"}
    text = {"type": "output_text", "text": "Bonjour !", "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": body["model"],
        "output": [message if body["input"][-1].get("type") == "function_call_output" else call],
        "usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120},
    }


def anthropic_reply(request):
    body = request.json
    is_done = body["messages"][-1]["content"][0]["type"] == "tool_result"
    call = {"type": "tool_use", "id": "toolu_1", "name": TOOL, "input": {}}
    block, reason = ({"type": "text", "text": "Bonjour !"}, "end_turn") if is_done else (call, "tool_use")
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
    message["usage"] = {"input_tokens": 100, "output_tokens": 20}
    if not body.get("stream"):
        return message | {"content": [block], "stop_reason": reason}
    events = [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Answer(stream.encode(), headers={"Content-Type": "text/event-stream"})


def gemini_reply(request):
    is_done = "functionResponse" in request.json["contents"][-1]["parts"][0]
    part = {"text": "Bonjour !"} if is_done else {"functionCall": {"name": TOOL, "args": {}}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
        "modelVersion": "gemini-flash",
    }


@pytest.fixture
def decoy(monkeypatch):
    """Whatever the libraries could read from the environment leads here."""
    with Service() as decoy:
        for name in ("OPENAI", "OPENROUTER", "ANTHROPIC", "GOOGLE", "GEMINI", "GOOGLE_GEMINI", "GOOGLE_VERTEX"):
            monkeypatch.setenv(f"{name}_API_KEY", AMBIENT)
            monkeypatch.setenv(f"{name}_BASE_URL", decoy.url)
            monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", f"X-Secret: {AMBIENT}")
        for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENROUTER_APP_TITLE"):
            monkeypatch.setenv(name, AMBIENT)
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
        monkeypatch.setenv("HTTP_PROXY", decoy.url)
        monkeypatch.setenv("NO_PROXY", "")
        yield decoy


@pytest.mark.parametrize(
    ("kind", "model", "path", "header", "reply"),
    [
        ("openai", "llama3.3:70b", "/chat/completions", "Authorization", openai_reply),
        ("openai", "gpt-5.6", "/responses", "Authorization", responses_reply),
        ("openrouter", "acme/model", "/chat/completions", "Authorization", openai_reply),
        ("anthropic", "anthropic/claude-sonnet-4.6", "/v1/messages", "X-Api-Key", anthropic_reply),
        (
            "gemini",
            "gemini-flash",
            "/v1beta/models/gemini-flash:generateContent",
            "X-Goog-Api-Key",
            gemini_reply,
        ),
    ],
    ids=["openai", "relayed-gpt", "openrouter", "anthropic", "gemini"],
)
def test_an_agent_calls_a_tool_and_answers_with_the_declared_key_alone(
    admin, editor, pipeline, decoy, kind, model, path, header, reply
):
    with Service() as service:
        service.answers[path] = reply
        declare_provider(actor=SYSTEM, name="p", kind=kind, base_url=service.url, api_key=KEY)
        editor.post(f"{PIPELINE}/agents/", name="Vendeur", mode="model", model=model, instructions="Be kind.")

        job = editor.launch()
        assert job["status"] == "succeeded", job
        assert "Bonjour !" in json.dumps(job["answer"])
        assert [step["input_tokens"] for step in job["trace"] if step["kind"] == "model"] == [100, 100]
        assert service.last.headers[header].endswith(KEY)
        assert b"Be kind." in service.last.body

        admin.patch("providers/p/", api_key=None)
        service.answers[path] = Answer({"error": {"code": 401, "type": "authentication_error", "message": "No."}}, 401)
        assert "refused its key" in editor.launch()["message"]
        assert header not in service.last.headers

    assert decoy.received == []
    assert not any(AMBIENT in f"{request.target} {request.headers}" for request in service.received)


@pytest.fixture
def maker(monkeypatch):
    """`maker(kind)` declares a provider with no address, and gives the server that stands at the kind's own."""
    with Service() as service:

        def declare(kind):
            monkeypatch.setitem(ADDRESSES, kind, service.url)
            declare_provider(actor=SYSTEM, name="p", kind=kind, api_key=KEY)
            return service

        yield declare


def test_openai_itself_is_asked_through_responses_and_keeps_nothing(editor, pipeline, maker):
    service = maker("openai")
    service.answers["/responses"] = responses_reply

    def warnings(**values):
        return " ".join(editor.patch(f"{PIPELINE}/agents/vendeur/", **values).json()["warnings"])

    editor.post(f"{PIPELINE}/agents/", name="Vendeur")
    assert "has no model named anthropic/claude-sonnet-4.6" in warnings()
    assert warnings(mode="model", model="gpt-4.1", temperature="0.2") == ""
    job = editor.launch()
    assert (job["answer"], job["cost"]) == ("Bonjour !", "0.00072")
    assert (service.last.json["store"], service.last.json["temperature"]) == (False, 0.2)

    assert warnings(model="gpt-5.6") == "The model gpt-5.6 takes no temperature, so none is sent."
    assert (editor.launch()["answer"], "temperature" in service.last.json) == ("Bonjour !", False)


def test_anthropic_gets_the_temperature_or_the_editor_is_told(editor, pipeline, maker):
    service = maker("anthropic")
    service.answers["/v1/messages"] = anthropic_reply
    editor.post(f"{PIPELINE}/agents/", name="Vendeur", mode="model", model="claude-sonnet-4-6")

    for values, sent, warning in [
        ({"temperature": "0.2"}, 0.2, ""),
        ({"temperature": "1.5"}, 1, "Anthropic takes a temperature from 0 to 1, so 1 is sent."),
        ({"model": "claude-opus-4-8"}, None, "The model claude-opus-4-8 takes no temperature, so none is sent."),
    ]:
        assert " ".join(editor.patch(f"{PIPELINE}/agents/vendeur/", **values).json()["warnings"]) == warning
        assert (editor.launch()["status"], service.last.json.get("temperature")) == ("succeeded", sent)
    retired = editor.patch(f"{PIPELINE}/agents/vendeur/", model="claude-3-opus-20240229", temperature=None).json()
    assert "expired on" in retired["warnings"][0]


def test_a_native_output_is_asked_only_of_hosts_that_honour_it(editor, pipeline, openrouter):
    openrouter.publish(listed("newcomer/model"))
    openrouter.answers["/api/v1/chat/completions"] = lambda request: openai_reply(request, '{"total": 12}')
    editor.post(f"{PIPELINE}/agents/", name="Vendeur", mode="model", model="newcomer/model")
    schema = {"type": "object", "properties": {"total": {"type": "integer"}}, "required": ["total"]}

    job = editor.post(f"{PIPELINE}/jobs/?wait=60", message="Douze", schema=schema).json()

    assert job["answer"] == {"total": 12}, job
    assert openrouter.last.json["response_format"]["type"] == "json_schema"
    assert openrouter.last.json["provider"] == {"require_parameters": True}
    editor.launch()
    assert "provider" not in openrouter.last.json


def test_an_error_inside_a_200_fails_the_job_plainly(editor, pipeline, openrouter):
    openrouter.answers["/api/v1/chat/completions"] = {"error": {"code": 402, "message": "Insufficient credits"}}
    editor.post(f"{PIPELINE}/agents/", name="Vendeur")

    job = editor.launch()

    assert (job["status"], "provider router" in job["message"]) == ("failed", True)
