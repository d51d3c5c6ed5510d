import { isObject } from "./calls.js";
import type { Message } from "./schema.js";

/** Quoth's own message, or one as OpenAI's, Anthropic's or Vercel's SDK makes it. */
export type ChatMessage = Message | object;

const DEEPEST = 8;
const HOLDERS = ["content", "output", "source"];
const WITH_TEXT =
  /^(text|input_text|output_text|refusal|message|content|user|assistant|system|tool|developer|function|human|ai)$|(result|call_output|program_output|mcp_call|document)$/;

/** Leaves only the type of each part that gives no text, so pictures cannot overfill a request. */
export function withoutMedia<Value>(value: Value): Value {
  return stripped(value, 0) as Value;
}

function stripped(value: unknown, depth: number): unknown {
  if (!isObject(value) || depth > DEEPEST) return value;
  if (Array.isArray(value)) return value.map((inner) => stripped(inner, depth + 1));
  const { type } = value;
  const isTurn = type == null || ("role" in value && "content" in value);
  if (!(isTurn || "text" in value || WITH_TEXT.test(String(type)))) return { type };
  const kept = { ...value };
  if (isObject(kept.audio)) kept.audio = { transcript: kept.audio.transcript ?? null };
  for (const name of HOLDERS) if (name in kept) kept[name] = stripped(kept[name], depth + 1);
  return kept;
}
