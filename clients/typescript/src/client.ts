import { type Abortable, callTo, type Once, once, selection } from "./calls.js";
import { type ClientOptions, Connection } from "./connection.js";
import { type ChatMessage, withoutMedia } from "./messages.js";
import type * as api from "./schema.js";

type Route = keyof api.Routes;
type Input<Of extends Route> = api.Routes[Of]["input"] & Abortable;
type Reply<Of extends Route> = Promise<api.Routes[Of]["reply"]>;
type Page<Item> = { results: Item[]; next: string | null };

export type RememberOptions = Omit<api.NewRecord, "text"> & Omit<api.Write, "records"> & Once;
export type RecallOptions = Omit<api.Question, "messages"> &
  Abortable & {
    /** The chat so far, oldest first, in place of a query. What it holds already is left out. */
    messages?: readonly ChatMessage[];
  };
export type AskOptions = RecallOptions & Pick<api.AskRequest, "max_recalls">;

const FULL_PAGES = { limit: 200 };

/**
 * A Quoth server, as one API key sees it.
 *
 *     const memory = new Client({ url: "http://127.0.0.1:8787", apiKey });
 *     await memory.remember("I moved to Porto last week.", { user_id: "ana" });
 *     const { context } = await memory.recall("Where does Ana live?", { user_id: "ana" });
 */
export class Client {
  readonly #connection: Connection;

  constructor(options: ClientOptions = {}) {
    this.#connection = new Connection(options);
  }

  /** A client like this one, but for these options. */
  withOptions(options: ClientOptions): Client {
    return new Client({ ...this.#connection.settings, ...options });
  }

  /** Its server, and as much of its key as the dashboard shows. */
  [Symbol.toPrimitive](): string {
    const { url, apiKey } = this.#connection.settings;
    return `Quoth at ${url} with ${apiKey.slice(0, 12)}…`;
  }

  /** Store one record. */
  async remember(text: string, options: RememberOptions = {}): Promise<api.Stored> {
    const { wait, signal, idempotency_key, ...fields } = options;
    const how = { wait, signal, idempotency_key };
    const receipt = await this.rememberMany([{ ...fields, text }], how);
    return receipt.records[0] as api.Stored;
  }

  /** Store up to 1,000 records: all of them, or none. */
  async rememberMany(
    records: readonly api.NewRecord[],
    options: Omit<api.Write, "records"> & Once = {},
  ) {
    return this.#send("POST /records", once({ ...options, records }));
  }

  /** Store a conversation, or any window of it. Turns that are there already are skipped. */
  async syncSession(
    sessionId: string,
    messages: readonly ChatMessage[],
    options: Omit<api.SessionWindow, "messages"> & Once = {},
  ) {
    const body = once({ ...options, messages: withoutMedia(messages) });
    return this.#send("PUT /sessions/{session_id}", body, sessionId);
  }

  /** Dated, cited excerpts for a query. `context` is ready for a prompt. */
  recall(query: string, options?: RecallOptions): Promise<api.Recall>;
  /** The same for the next turn of a chat's `messages`. */
  recall(options: RecallOptions): Promise<api.Recall>;
  async recall(query: string | RecallOptions, options: RecallOptions = {}) {
    return this.#send("POST /recall", question(query, options));
  }

  /** Have the project's model answer. If it fails, the error's `recall` has the evidence. */
  ask(query: string, options?: AskOptions): Promise<api.Answer>;
  /** The same for the last turn of a chat's `messages`. */
  ask(options: AskOptions): Promise<api.Answer>;
  async ask(query: string | AskOptions, options: AskOptions = {}) {
    const call = callTo("POST /ask", question(query, options));
    return this.#connection.send({ ...call, isPaid: true }) as Reply<"POST /ask">;
  }

  /** Open to-dos, lessons, decisions, facts and recent work, for the start of a session. */
  async resume(options: api.BriefQuery & Abortable = {}) {
    return this.#send("POST /resume", options);
  }

  /** Say whether a recall helped. It replaces any earlier feedback on that recall. */
  async rateRun(runId: string, feedback: api.NewFeedback & Abortable) {
    return this.#send("POST /runs/{run_id}/feedback", feedback, runId);
  }

  /** Erase one recall's run, with its query and feedback. */
  async deleteRun(runId: string, options: Abortable = {}) {
    return this.#send("DELETE /runs/{run_id}", options, runId);
  }

  /** One record, in any state but erased. */
  async get(recordId: string, options: Abortable = {}) {
    return this.#send("GET /records/{record_id}", options, recordId);
  }

  /** One page of records. With no `user_id` it covers every user. */
  async records(options: Input<"GET /records"> = {}) {
    return this.#send("GET /records", options);
  }

  /** All that `records` would list. Each page is fetched when it is reached. */
  iterRecords(options: Input<"GET /records"> = {}) {
    return pages((cursor) => this.records({ ...FULL_PAGES, ...options, ...cursor }));
  }

  /** One page of users, sessions, agents, workspaces or scopes. */
  async entities(options: Input<"GET /entities"> = {}) {
    return this.#send("GET /entities", options);
  }

  /** All that `entities` would list. Each page is fetched when it is reached. */
  iterEntities(options: Input<"GET /entities"> = {}) {
    return pages((cursor) => this.entities({ ...FULL_PAGES, ...options, ...cursor }));
  }

  /** One page of facts, newest first. */
  async facts(options: Input<"GET /facts"> = {}) {
    return this.#send("GET /facts", options);
  }

  /** All that `facts` would list. Each page is fetched when it is reached. */
  iterFacts(options: Input<"GET /facts"> = {}) {
    return pages((cursor) => this.facts({ ...FULL_PAGES, ...options, ...cursor }));
  }

  /** A user's current facts, and a block of them for a system prompt. */
  async profile(options: Input<"GET /profile"> = {}) {
    return this.#send("GET /profile", options);
  }

  /** One page of a record's versions, newest first. */
  async history(recordId: string, options: Input<"GET /records/{record_id}/versions"> = {}) {
    return this.#send("GET /records/{record_id}/versions", options, recordId);
  }

  /** All that `history` would list. Each page is fetched when it is reached. */
  iterHistory(recordId: string, options: Input<"GET /records/{record_id}/versions"> = {}) {
    return pages((cursor) => this.history(recordId, { ...options, ...cursor }));
  }

  /** Add a version with new `text`, `tags` or `metadata`, or change `expires_at`. */
  async edit(recordId: string, changes: api.Edit & Once) {
    return this.#send("PATCH /records/{record_id}", once(changes), recordId);
  }

  /** Add a version that repeats the earlier one `to_version`. */
  async rollBack(recordId: string, options: api.Rollback & Once) {
    return this.#send("POST /records/{record_id}/rollback", once(options), recordId);
  }

  /** Keep a record, and all that was derived from it, out of recall. */
  async revoke(recordId: string, why: api.Justified & Once) {
    return this.#send("POST /records/{record_id}/revoke", once(why), recordId);
  }

  /** Bring back a record that is revoked, abandoned, outdated or expired. */
  async restore(recordId: string, why: api.Justified & Once) {
    return this.#send("POST /records/{record_id}/restore", once(why), recordId);
  }

  /** Leave a message and the rest of its session behind, as when a reply is regenerated. */
  async abandon(recordId: string, why: api.Rehearsable & Once) {
    return this.#send("POST /records/{record_id}/abandon", selection(why), recordId);
  }

  /** Vouch for a record's present text. */
  async endorse(recordId: string, said: api.NewAssessment & Abortable) {
    return this.#send("POST /records/{record_id}/endorse", said, recordId);
  }

  /** Contest a record. Recall marks it until a reviewer has settled that. */
  async dispute(recordId: string, said: api.NewAssessment & Abortable) {
    return this.#send("POST /records/{record_id}/dispute", said, recordId);
  }

  /** Take back this key's endorsement or dispute. */
  async withdraw(recordId: string, who: api.Assessor & Abortable = {}) {
    return this.#send("POST /records/{record_id}/withdraw", who, recordId);
  }

  /** One page of a record's endorsements and disputes, newest first. */
  async assessments(recordId: string, options: Input<"GET /records/{record_id}/assessments"> = {}) {
    return this.#send("GET /records/{record_id}/assessments", options, recordId);
  }

  /** Leave a to-do that leads the brief of the agent `to`, until it is tagged `done`. */
  async handOver(text: string, options: Omit<api.Handover, "text"> & Abortable) {
    return this.#send("POST /handovers", { ...options, text });
  }

  /** Revoke the selected records. */
  async revokeMany(selector: api.Selector & Once) {
    return this.#send("POST /revocations", selection(selector));
  }

  /** Restore the selected records. */
  async restoreMany(selector: api.Selector & Once) {
    return this.#send("POST /restorations", selection(selector));
  }

  /** Give the selected records to `to_user_id`, or put them in `to_scope`. */
  async move(options: api.Move & Once) {
    return this.#send("POST /moves", selection(options));
  }

  /** Erase one record. */
  async forget(recordId: string, why: api.Forgetting & Once = {}) {
    return this.#send("DELETE /records/{record_id}", once(why), recordId);
  }

  /** Erase the selected records for good, with all that was derived from them. */
  async erase(selector: api.Selector & Once) {
    return this.#send("POST /erasures", selection(selector));
  }

  /** An erasure's receipt. Its `status` is `complete` once the bytes are gone. */
  async erasure(erasureId: string, options: Abortable = {}) {
    return this.#send("GET /erasures/{erasure_id}", options, erasureId);
  }

  /** An end user's time zone. */
  async userSettings(options: Input<"GET /users/settings"> = {}) {
    return this.#send("GET /users/settings", options);
  }

  /** Set an end user's `timezone`. Null goes back to the project's. */
  async configureUser(changes: api.UserChange & Abortable) {
    return this.#send("PATCH /users/settings", changes);
  }

  /** How many records the key can see, and how background work is going. */
  async status(options: Abortable = {}) {
    return this.#send("GET /status", options);
  }

  /** The JSON of any other route under /api/v1. `fields` are its parameters or body. One try. */
  async request<Result = unknown>(method: string, route: string, fields: object = {}) {
    const call = callTo(`${method.toUpperCase()} /${route.replace(/^\//, "")}`, fields);
    return this.#connection.send(call, 0) as Promise<Result>;
  }

  #send<Of extends Route>(route: Of, input: Input<Of>, id?: string): Reply<Of> {
    return this.#connection.send(callTo(route, input, id)) as Reply<Of>;
  }
}

/** No option is dropped, so a user who is named after the messages still counts. */
function question(query: string | RecallOptions, options: RecallOptions) {
  const asked = { ...options, ...(typeof query === "string" ? { query } : query) };
  return { ...asked, messages: withoutMedia(asked.messages) };
}

async function* pages<Item>(read: (from: { cursor?: string }) => Promise<Page<Item>>) {
  let page = await read({});
  yield* page.results;
  while (page.next) {
    page = await read({ cursor: page.next });
    yield* page.results;
  }
}
