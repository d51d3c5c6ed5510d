"""One exchange with a picture and a tool call, as each SDK writes it."""

ASKED, FOUND = "Is this kayak any good?", "The Heron 14 weighs 19 kg."
ANSWER = "It is light enough to carry."
PICTURE = "data:image/png;base64,iVBORw0KGgo="
_CALL = {"name": "look_up", "arguments": '{"model": "Heron 14"}'}

CHAT_COMPLETIONS = [
    {"role": "developer", "content": "You sell boats."},
    {
        "role": "user",
        "name": "Ana",
        "content": [
            {"type": "text", "text": ASKED},
            {"type": "image_url", "image_url": {"url": PICTURE, "detail": "low"}},
        ],
    },
    {
        "role": "assistant",
        "content": None,
        "refusal": None,
        "annotations": [],
        "audio": None,
        "function_call": None,
        "tool_calls": [{"id": "call_1", "type": "function", "function": _CALL}],
    },
    {"role": "tool", "tool_call_id": "call_1", "content": FOUND},
    {"role": "assistant", "content": ANSWER, "refusal": None, "tool_calls": None},
    {"role": "assistant", "content": ""},
]

RESPONSES = [
    {"role": "developer", "content": "You sell boats."},
    {
        "type": "message",
        "role": "user",
        "content": [
            {"type": "input_text", "text": ASKED},
            {"type": "input_image", "image_url": PICTURE, "detail": "auto"},
        ],
    },
    {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [{"type": "summary_text", "text": "Look it up."}],
        "content": [{"type": "reasoning_text", "text": "They mean the Heron."}],
    },
    {"type": "function_call", "id": "fc_1", "call_id": "call_1", "status": "completed", **_CALL},
    {"type": "function_call_output", "call_id": "call_1", "output": FOUND},
    {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": ANSWER, "annotations": [], "logprobs": []}],
    },
]

_IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBO"}}
ANTHROPIC = [
    {
        "role": "user",
        "content": [
            {"type": "text", "text": ASKED, "cache_control": {"type": "ephemeral"}},
            _IMAGE,
        ],
    },
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "They mean the Heron.", "signature": "c2ln"},
            {"type": "tool_use", "id": "toolu_1", "name": "look_up", "input": {"text": "Heron"}},
        ],
    },
    {
        "role": "user",
        "content": [
            {
                "type": "tool_result",
                "tool_use_id": "toolu_1",
                "is_error": False,
                "content": [{"type": "text", "text": FOUND}, _IMAGE],
            }
        ],
    },
    {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "a-model",
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 90, "output_tokens": 8},
        "content": [{"type": "text", "text": ANSWER, "citations": None}],
    },
]
