// Tell a question that is retried or regenerated from the same words said anew.
//
// When in doubt they are new: a duplicate does little harm, and a loss is for good. Python's
// adapters have the same rule in `questions.py`, and test/repeats.json holds both to it.

import type { Said } from "./prompts.js";

const MOST_CHATS = 10_000;
export const REPEAT_PERIOD_MS = 3_600_000; // As in a session sync.

/** It holds digests, so no words outlive their turn. */
export interface Question {
  /** Where it is stored, and so where its reply belongs. */
  session_id: string;
  chat: string;
  words: string;
  opensSession: boolean;
  askedAt: number;
  reply?: string;
  /** The middleware in whose outbox an outage left it, which may never send again. */
  heldBy?: symbol;
}

export interface Asking {
  /** Whose chat it is, where it is stored, and its session if the application named one. */
  key: string;
  session_id: string;
  isNamed: boolean;
  chat: Said[];
}

/** The latest of each chat. It is shared, as a server may make a middleware for each request. */
const latest = new Map<string, Question>();

/** The chat's question, and whether it is new. */
export async function note(asking: Asking): Promise<[Question, boolean]> {
  const { key, session_id, isNamed } = asking;
  const last = (back: number) => digest(asking.chat.at(-back)?.content ?? "");
  const [chat, words, replied, asked] = await Promise.all([
    digest(asking.chat),
    last(1),
    last(2),
    last(3),
  ]);
  const comesAgain = (earlier: Question) => {
    if (earlier.chat !== chat || Date.now() - earlier.askedAt > REPEAT_PERIOD_MS) return false;
    if (earlier.reply === undefined) return true;
    // With no history to tell by, only a session's own id shows that it is the same chat.
    if (asking.chat.every(({ role }) => role !== "assistant")) return earlier.opensSession;
    // A sliding window looks the same when the user repeats a turn that got the same reply.
    return asked !== earlier.words || replied !== earlier.reply;
  };
  const earlier = latest.get(key);
  const question =
    earlier && comesAgain(earlier)
      ? earlier
      : { session_id, chat, words, opensSession: isNamed && !earlier, askedAt: Date.now() };
  keep(latest, key, question, MOST_CHATS);
  return [question, question !== earlier];
}

/** With no words, the question is open again. */
export async function answer(question: Question, reply: string): Promise<void> {
  question.reply = reply.trim() ? await digest(reply) : undefined;
}

/** Put it last, and drop the first if that makes too many. */
export function keep<Value>(map: Map<string, Value>, key: string, value: Value, most: number) {
  map.delete(key);
  const [oldest] = map.keys();
  if (oldest && map.size >= most) map.delete(oldest);
  map.set(key, value);
}

export async function digest(value: unknown): Promise<string> {
  const bytes = new TextEncoder().encode(JSON.stringify(value));
  return String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}
