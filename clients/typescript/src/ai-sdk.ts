// Memory for Vercel's AI SDK. Only its types are imported, so this loads without it.

import type { LanguageModelMiddleware } from "ai";
import { Client } from "./client.js";
import { aborted, reasonOf, within } from "./connection.js";
import { InvalidInput } from "./errors.js";
import { Outbox } from "./outbox.js";
import { type Hooks, type Params, read, type Said, textOf, withContext } from "./prompts.js";
import { answer, digest, keep, note, type Question, REPEAT_PERIOD_MS } from "./questions.js";

type Stream = Awaited<ReturnType<Hooks["wrapStream"]>>["stream"];
type Part = Stream extends ReadableStream<infer Item> ? Item : never;
type Id = string | ((call: Params) => string);

export interface MemoryOptions {
  /** Whose memory it is. Leave it out only if every call has `providerOptions.quoth.user_id`. */
  user_id?: Id;
  /** The conversation, which `providerOptions.quoth` may name too. The default is one a day. */
  session_id?: Id;
  /** The default reads QUOTH_URL and QUOTH_API_KEY. */
  client?: Client;
  agent_id?: string;
  workspace?: string;
  /** Turns are stored in it, and only it is recalled. */
  scope?: string;
  /** The size of the recalled block. */
  token_budget?: number;
  /** With false it only recalls. */
  store?: boolean;
  /** The longest wait for a recall, and for a reply to be stored. The default is 3,000. */
  timeoutMs?: number;
  /** Hears of each failure that the agent carries on after. The default is `console.warn`. */
  onError?: (error: unknown) => void;
}

/** A user's message, and every model call that answers it. */
interface Turn {
  user_id: string;
  session_id: string;
  /** A digest of the chat up to the question. */
  asks: string;
  began: number;
  context: string;
  question?: Question;
  /** The write of the question, which goes beside the recall. */
  storing?: Promise<boolean>;
  /** Once Quoth has failed it, the turn waits for Quoth no more. */
  hasFailed: boolean;
}

const RECALLED_MESSAGES = 200;
const KEPT_TURNS = 1000;

/**
 * Middleware that recalls before the model is called, and stores what is said.
 *
 *     const model = wrapLanguageModel({ model: base, middleware: quothMemory({ user_id }) });
 */
export function quothMemory(options: MemoryOptions = {}): LanguageModelMiddleware {
  const memory = new Memory(options);
  const turns = new WeakMap<Params, Turn>();
  const middleware: Pick<Hooks, "transformParams" | "wrapGenerate" | "wrapStream"> = {
    async transformParams({ params }) {
      const turn = await memory.turnOf(params);
      const recalling = { ...params, prompt: withContext(params.prompt, turn.context) };
      turns.set(recalling, turn);
      return recalling;
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      if (!isError(result.finishReason)) {
        await memory.storeReply(turns.get(params) as Turn, textOf(result.content));
      }
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      let text = "";
      let isWhole = true;
      const stream = result.stream.pipeThrough(
        new TransformStream<Part, Part>({
          async transform(part, controller) {
            if (part.type === "text-delta") text += part.delta;
            if (part.type === "error" || params.abortSignal?.aborted) isWhole = false;
            // The last part is held back, as a serverless function may be stopped right after it.
            if (part.type === "finish" && isWhole && !isError(part.finishReason)) {
              await memory.storeReply(turns.get(params) as Turn, text);
            }
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
  // Version 6 of the SDK requires this field, 7 takes it and 5 passes over it.
  return { ...middleware, ...({ specificationVersion: "v3" } as object) };
}

class Memory {
  readonly #client: Client;
  readonly #outbox: Outbox;
  readonly #timeoutMs: number;
  readonly #self = Symbol();
  /** The last turn of each session. */
  readonly #latest = new Map<string, Turn>();

  constructor(private readonly options: MemoryOptions) {
    if (typeof options.user_id !== "function" && "user_id" in options) {
      checked("user_id", options.user_id);
    }
    const client = options.client ?? new Client();
    this.#client = client.withOptions({ userAgent: "quoth-vercel-ai", retries: 1 });
    this.#timeoutMs = options.timeoutMs ?? 3000;
    const report = (error: unknown) => this.#report("store", error);
    this.#outbox = new Outbox(this.#client, this.#timeoutMs, report);
  }

  /** The steps that follow a tool call have the turn of the first, and so its recall. */
  async turnOf(params: Params): Promise<Turn> {
    const user_id = checked("user_id", this.#id("user_id", params));
    const named = this.#id("session_id", params);
    const today = `chat-${new Date().toISOString().slice(0, 10)}`;
    const session_id = checked("session_id", named ?? today);
    const { chat, question, goesOn } = read(params.prompt);
    const session = JSON.stringify([user_id, named]);
    const asks = await digest(chat);

    const latest = this.#latest.get(session);
    if (goesOn && latest?.asks === asks && Date.now() - latest.began < REPEAT_PERIOD_MS) {
      if (latest.question) await answer(latest.question, "");
      return latest;
    }
    const turn: Turn = {
      user_id,
      session_id,
      asks,
      began: Date.now(),
      context: "",
      hasFailed: false,
    };
    const { agent_id, workspace, scope, store = true } = this.options;
    if (store && !goesOn) {
      const key = JSON.stringify([`${this.#client}`, session, agent_id, workspace, scope]);
      const words = chat.filter(({ content }) => content);
      const [noted, isNew] = await note({ key, session_id, isNamed: Boolean(named), chat: words });
      await answer(noted, "");
      [turn.question, turn.session_id] = [noted, noted.session_id];
      if (isNew || (noted.heldBy && noted.heldBy !== this.#self)) {
        turn.storing = this.#store(turn, question).then((isSent) => {
          noted.heldBy = isSent ? undefined : this.#self;
          return isSent;
        });
      }
    }
    if (chat.length) await this.#recall(turn, chat, params.abortSignal);
    keep(this.#latest, session, turn, KEPT_TURNS);
    return turn;
  }

  async storeReply(turn: Turn, content: string): Promise<void> {
    if (turn.question) await answer(turn.question, content);
    const reply = this.#store(turn, [{ role: "assistant", content }]);
    const sending = Promise.all([turn.storing, reply]).then((sent) => !sent.includes(false));
    if (turn.hasFailed) return;
    const isSent = await within(this.#timeoutMs, undefined, (signal) =>
      Promise.race([sending, aborted(signal)]),
    );
    turn.hasFailed = isSent !== true;
  }

  async #recall(turn: Turn, chat: Said[], abortSignal?: AbortSignal): Promise<void> {
    const { agent_id, workspace, scope, token_budget } = this.options;
    const asked = {
      agent_id,
      workspace,
      token_budget,
      user_id: turn.user_id,
      scopes: scope === undefined ? undefined : [scope],
      messages: chat.slice(-RECALLED_MESSAGES),
    };
    try {
      const found = await within(this.#timeoutMs, abortSignal, (signal) =>
        this.#client.recall({ ...asked, signal }),
      );
      turn.context = found.context;
    } catch (error) {
      abortSignal?.throwIfAborted();
      turn.hasFailed = true;
      void this.#report("recall", error);
    }
  }

  async #store({ user_id, session_id }: Turn, said: Said[]): Promise<boolean> {
    const { agent_id, workspace, scope, store = true } = this.options;
    const messages = said
      .filter(({ content }) => content.trim())
      .map((message) => ({ ...message, agent_id, workspace, scope }));
    if (!store || !messages.length) return true;
    return this.#outbox.send({ user_id, session_id, messages });
  }

  /** A call that names a user from an unset variable must not fall back on another user. */
  #id(field: "user_id" | "session_id", params: Params): unknown {
    const ofCall = params.providerOptions?.quoth;
    if (ofCall && field in ofCall) return ofCall[field];
    const own = this.options[field];
    return typeof own === "function" ? own(params) : own;
  }

  async #report(action: string, error: unknown): Promise<void> {
    const warn = () =>
      console.warn(`Quoth could not ${action} memory, and the agent goes on: ${reasonOf(error)}`);
    try {
      await (this.options.onError ?? warn)(error);
    } catch {
      warn(); // A handler that fails must stop neither the agent nor the queue.
    }
  }
}

function checked(field: string, id: unknown): string {
  if (typeof id === "string" && id.trim()) return id;
  const where = "Give it to quothMemory, or to the call in providerOptions.quoth.";
  throw new InvalidInput(`must be a string that is not blank. ${where}`, { field });
}

/** Version 5 of the SDK gives the reason as a string, and later ones as an object. */
function isError(reason: string | { unified: string }): boolean {
  return (typeof reason === "string" ? reason : reason?.unified) === "error";
}
