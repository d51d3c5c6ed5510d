// Reading and extending the prompt that the AI SDK gives to a model.

import type { LanguageModelMiddleware } from "ai";

export type Hooks = Required<LanguageModelMiddleware>;
export type Params = Parameters<Hooks["transformParams"]>[0]["params"];
export type Said = { role: "user" | "assistant"; content: string };
type Prompt = Params["prompt"];

export interface Reading {
  /** What the user and the assistant said, up to the user's last message. */
  chat: Said[];
  /** The user's last messages in a row. */
  question: Said[];
  /** Tools have been called since the question, so this is not the first step of its turn. */
  goesOn: boolean;
}

export function read(prompt: Prompt): Reading {
  const end = lastOfUser(prompt) + 1;
  const chat = prompt
    .slice(0, end)
    .flatMap(({ role, content }) =>
      role === "user" || role === "assistant" ? [{ role, content: textOf(content, "\n") }] : [],
    );
  return {
    chat,
    question: chat.slice(chat.findLastIndex(({ role }) => role !== "user") + 1),
    goesOn: prompt.slice(end).some(usesTools),
  };
}

/**
 * A copy with the block at the head of the user's last message. What comes before it stays the same
 * for the provider's cache, and quoted memory does not get a system prompt's authority.
 */
export function withContext(prompt: Prompt, text: string): Prompt {
  const last = lastOfUser(prompt);
  return prompt.map((message, at) =>
    text && at === last && message.role === "user"
      ? { ...message, content: [{ type: "text", text }, ...message.content] }
      : message,
  );
}

export function textOf(parts: readonly { type: string; text?: string }[], joint = ""): string {
  return parts.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join(joint);
}

function lastOfUser(prompt: Prompt): number {
  return prompt.findLastIndex(({ role }) => role === "user");
}

function usesTools({ role, content }: Prompt[number]): boolean {
  return role !== "system" && content.some(({ type }) => type.startsWith("tool-"));
}
