// An agent's writes: in order within a session, and kept through an outage.

import { randomName } from "./calls.js";
import type { Client } from "./client.js";
import { within } from "./connection.js";
import { QuothError } from "./errors.js";
import type { Message } from "./schema.js";

const MOST_WRITES = 1000;

export interface Write {
  user_id: string;
  session_id: string;
  messages: Message[];
}

type Queued = Write & { idempotency_key: string };

export class Outbox {
  readonly #waiting = new Set<Queued>();
  /** The latest attempt of each session that has one under way. No session waits for another. */
  readonly #attempts = new Map<string, Promise<boolean>>();
  #catchingUp = false;

  constructor(
    private readonly client: Client,
    private readonly timeoutMs: number,
    private readonly report: (error: unknown) => void,
  ) {}

  /** Whether the session's writes have all left the queue. It never rejects. */
  async send(write: Write): Promise<boolean> {
    const [oldest] = this.#waiting;
    if (oldest && this.#waiting.size >= MOST_WRITES) {
      this.#waiting.delete(oldest);
      this.report(new Error(`${MOST_WRITES} writes are waiting, so the oldest was dropped`));
    }
    this.#waiting.add({ ...write, idempotency_key: randomName() });
    const isSent = await this.#attempt(sessionOf(write));
    if (isSent) void this.#catchUp();
    return isSent;
  }

  /** An attempt that queues behind one that fails gives up with it, so hangs do not add up. */
  async #attempt(session: string): Promise<boolean> {
    const earlier = this.#attempts.get(session) ?? Promise.resolve(true);
    const attempt = earlier.then((isUp) => isUp && this.#drain(session));
    this.#attempts.set(session, attempt);
    const isSent = await attempt;
    if (this.#attempts.get(session) === attempt) this.#attempts.delete(session);
    return isSent;
  }

  async #drain(session: string): Promise<boolean> {
    for (const write of this.#waiting) {
      if (sessionOf(write) !== session) continue;
      const { session_id, messages, ...options } = write;
      try {
        await within(this.timeoutMs, undefined, (signal) =>
          this.client.syncSession(session_id, messages, { ...options, signal }),
        );
      } catch (error) {
        this.report(error);
        if (mayPass(error)) return false;
      }
      this.#waiting.delete(write);
    }
    return true;
  }

  /** Quoth is up, so what other sessions left behind can follow. */
  async #catchUp(): Promise<void> {
    if (this.#catchingUp) return;
    this.#catchingUp = true;
    for (const write of this.#waiting) {
      if (!(await this.#attempt(sessionOf(write)))) break;
    }
    this.#catchingUp = false;
  }
}

function sessionOf({ user_id, session_id }: Write): string {
  return JSON.stringify([user_id, session_id]);
}

function mayPass(error: unknown): boolean {
  if (!(error instanceof QuothError)) return true; // The time was up.
  const { code, status = 0 } = error;
  return code === "unreachable" || status === 429 || status >= 500;
}
