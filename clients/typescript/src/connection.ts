// Requests to one server.

import type { Call } from "./calls.js";
import { NoCredentials, QuothError, Unreachable } from "./errors.js";
import { refusal } from "./refusals.js";
import { VERSION } from "./schema.js";

const DEFAULT_URL = "http://127.0.0.1:8787";
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 60_000; // A key's rate limit frees up within this. A quota may take weeks.
const LONGEST_TIMER_MS = 2 ** 31 - 1; // A longer one fires at once.
const FROM_A_PROXY = [429, 502, 503, 504];

export interface ClientOptions {
  /** The default is QUOTH_URL, or else http://127.0.0.1:8787. */
  url?: string;
  /** The default is QUOTH_API_KEY. */
  apiKey?: string;
  /** For each try. The default is 60,000, or 300,000 for `ask`. */
  timeoutMs?: number;
  /** The default is 3. A retry cannot write twice. */
  retries?: number;
  /** Its name in the request log. The default is `quoth-typescript`. */
  userAgent?: string;
  /** In place of the global `fetch`, for a proxy or for tracing. */
  fetch?: (url: string, request: RequestInit) => Promise<Response>;
}

export class Connection {
  readonly settings: Required<Omit<ClientOptions, "timeoutMs">> & ClientOptions;

  constructor(options: ClientOptions) {
    if (typeof options !== "object") {
      throw new NoCredentials("Give the address and the key as new Client({ url, apiKey }).");
    }
    this.settings = {
      url: checkedUrl(options.url || variable("QUOTH_URL") || DEFAULT_URL),
      // A tenant's key that is unset must not fall back on the environment's, which may do more.
      apiKey: checkedKey("apiKey" in options ? options.apiKey : variable("QUOTH_API_KEY")),
      timeoutMs: options.timeoutMs,
      retries: options.retries ?? 3,
      userAgent: options.userAgent ?? "quoth-typescript",
      fetch: options.fetch ?? ((url, request) => fetch(url, request)),
    };
  }

  /** The JSON of the reply, after as many tries as it takes and `retries` allows. */
  async send(call: Call, retries = this.settings.retries): Promise<unknown> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#sendOnce(call);
      } catch (error) {
        call.signal?.throwIfAborted();
        if (!(error instanceof QuothError)) throw error;
        error.idempotency_key = call.idempotency_key;
        const pause = tries <= retries ? pauseAfter(call, error, tries) : undefined;
        if (pause === undefined) throw error;
        await within(pause, call.signal, aborted);
        call.signal?.throwIfAborted();
      }
    }
  }

  async #sendOnce(call: Call): Promise<unknown> {
    const timeoutMs = this.settings.timeoutMs ?? (call.isPaid ? 300_000 : 60_000);
    const [reply, text] = await within(timeoutMs, call.signal, (signal) =>
      this.#exchange(call, signal),
    );
    const body = parsed(text);
    if (reply.ok && body !== undefined) return body;
    throw refusal(reply, body, new URL(this.settings.url).hostname);
  }

  async #exchange(call: Call, signal: AbortSignal): Promise<[Response, string]> {
    const { method, path, body, idempotency_key } = call;
    const { url, apiKey, userAgent, fetch } = this.settings;
    const headers = {
      Authorization: `Bearer ${apiKey}`,
      "User-Agent": `${userAgent}/${VERSION}`,
      ...(body && { "Content-Type": "application/json" }),
      ...(idempotency_key && { "Idempotency-Key": idempotency_key }),
    };
    try {
      // Followed, a redirect would turn a write into a GET, and its reply into a success.
      const request: RequestInit = { method, headers, body, signal, redirect: "manual" };
      const reply = await fetch(`${url}/api/v1${path}`, request);
      return [reply, await reply.text()];
    } catch (cause) {
      throw new Unreachable(`Cannot reach Quoth at ${url}: ${reasonOf(cause)}`, { cause });
    }
  }
}

/** Runs `work` with a signal that aborts when `outer` does, or when the time is up. */
export async function within<Result>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const follow = () => controller.abort(outer?.reason);
  const expire = () => controller.abort(new Error(`no reply came within ${ms} ms`));
  const timer = setTimeout(expire, Math.min(ms, LONGEST_TIMER_MS));
  outer?.addEventListener("abort", follow);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", follow);
  }
}

export function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => signal.addEventListener("abort", resolve));
}

/** Milliseconds to wait before the next try, if there should be one. */
function pauseAfter(call: Call, error: QuothError, tries: number): number | undefined {
  if (error.recall) return undefined;
  const { status = 0, retry_after } = error;
  if ((status === 429 || status === 503) && retry_after !== undefined) {
    const asked = retry_after * 1000;
    return asked > LONGEST_PAUSE_MS ? undefined : asked + Math.random() * FIRST_PAUSE_MS;
  }
  const fromAProxy = error.code === "unexpected" && FROM_A_PROXY.includes(status);
  if (call.isPaid || !(fromAProxy || error instanceof Unreachable)) return undefined;
  return (Math.min(FIRST_PAUSE_MS * 2 ** tries, LONGEST_PAUSE_MS) * (1 + Math.random())) / 2;
}

function variable(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string> } }).process?.env?.[name];
}

function checkedUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // It may hold no password, which `fetch` would refuse and then print.
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new NoCredentials(`The server's address must be a URL, such as ${DEFAULT_URL}.`);
  }
  return url.href.replace(/\/+$/, "");
}

function checkedKey(text?: string): string {
  const key = text?.trim();
  if (!key) throw new NoCredentials("No API key. Set QUOTH_API_KEY, or pass apiKey.");
  if (/^[ -~]+$/.test(key)) return key;
  throw new NoCredentials("The API key has a character that no key has. Copy it again.");
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Node says only "fetch failed", and keeps the reason in the error's cause. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { cause } = error;
  return (error instanceof TypeError && cause instanceof Error && cause.message) || error.message;
}
