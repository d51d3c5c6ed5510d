// The API's routes and types, from its OpenAPI schema. `make format` writes this file.

export const VERSION = "0.1.0";

export interface Routes {
  "DELETE /records/{record_id}": {
    input: Forgetting;
    reply: Erasure;
  };
  "DELETE /runs/{run_id}": {
    input: object;
    reply: Erasure;
  };
  "GET /entities": {
    input: {
      /** The `next` of the page before. */
      cursor?: string;
      limit?: number;
      order?: "recent" | "name";
      /** A part of the name. */
      q?: string;
      type?: "user" | "session" | "agent" | "workspace" | "scope";
      /** Count only the unnamed user's. */
      unnamed?: boolean;
      /** Count only this user's records. */
      user_id?: string;
    };
    reply: EntityPage;
  };
  "GET /erasures/{erasure_id}": {
    input: object;
    reply: Erasure;
  };
  "GET /facts": {
    input: {
      /** The `next` of the page before. */
      cursor?: string;
      /** A person or thing that the facts name. */
      entity?: string;
      /** Include those that have been replaced. */
      history?: boolean;
      key?: string;
      kind?: "fact" | "lesson" | "summary";
      limit?: number;
      q?: string;
      /** Only the unnamed user's. */
      unnamed?: boolean;
      /** With none, every user's. */
      user_id?: string;
    };
    reply: FactPage;
  };
  "GET /profile": {
    input: {
      agent_id?: string;
      as_of?: string | Date;
      include_shared?: boolean;
      /** In a URL, separated by commas. */
      scopes?: readonly string[];
      token_budget?: number;
      /** With none, the unnamed user's. */
      user_id?: string;
      workspace?: string;
    };
    reply: Profile;
  };
  "GET /records": {
    input: {
      agent_id?: string;
      /** The `next` of the page before. */
      cursor?: string;
      external_id?: string;
      kind?: "message" | "note" | "document" | "code" | "fact" | "summary" | "lesson" | "decision";
      limit?: number;
      /** `q` also matches the start of each word, and is tried as a record's id, external id, session, user or speaker. */
      loose?: boolean;
      /** The default is `oldest` within a session, and `newest` otherwise. */
      order?: "newest" | "oldest";
      /** Words that a record must all hold. With a star, as in `lock*`, the start of a word. */
      q?: string;
      role?: "user" | "assistant" | "system" | "tool" | "developer";
      scope?: string;
      session_id?: string;
      shared?: boolean;
      /** Said at or after this time. */
      since?: string | Date;
      status?: "active" | "revoked" | "abandoned" | "expired" | "outdated" | "proposed" | "rejected" | "all";
      tag?: string;
      /** Only the unnamed user's. With neither this nor `user_id`, a list covers every user. */
      unnamed?: boolean;
      /** Said before this time. */
      until?: string | Date;
      user_id?: string;
      workspace?: string;
    };
    reply: RecordPage;
  };
  "GET /records/{record_id}": {
    input: object;
    reply: MemoryRecord;
  };
  "GET /records/{record_id}/assessments": {
    input: {
      /** The `next` of the page before. */
      cursor?: string;
      limit?: number;
      /** Only what this user may read. */
      user_id?: string;
    };
    reply: AssessmentPage;
  };
  "GET /records/{record_id}/versions": {
    input: {
      /** The `next` of the page before. */
      cursor?: string;
      limit?: number;
    };
    reply: History;
  };
  "GET /status": {
    input: object;
    reply: ProjectStatus;
  };
  "GET /users/settings": {
    input: {
      /** Without one it is the project's unnamed user. */
      user_id?: string;
    };
    reply: UserSettings;
  };
  "PATCH /records/{record_id}": {
    input: Edit;
    reply: MemoryRecord;
  };
  "PATCH /users/settings": {
    input: UserChange;
    reply: UserSettings;
  };
  "POST /ask": {
    input: AskRequest;
    reply: Answer;
  };
  "POST /erasures": {
    input: Selector;
    reply: Erasure;
  };
  "POST /handovers": {
    input: Handover;
    reply: Stored;
  };
  "POST /moves": {
    input: Move;
    reply: Changed;
  };
  "POST /recall": {
    input: Question;
    reply: Recall;
  };
  "POST /records": {
    input: Write;
    reply: Receipt;
  };
  "POST /records/{record_id}/abandon": {
    input: Rehearsable;
    reply: Changed;
  };
  "POST /records/{record_id}/dispute": {
    input: NewAssessment;
    reply: Assessment;
  };
  "POST /records/{record_id}/endorse": {
    input: NewAssessment;
    reply: Assessment;
  };
  "POST /records/{record_id}/restore": {
    input: Justified;
    reply: MemoryRecord;
  };
  "POST /records/{record_id}/revoke": {
    input: Justified;
    reply: MemoryRecord;
  };
  "POST /records/{record_id}/rollback": {
    input: Rollback;
    reply: MemoryRecord;
  };
  "POST /records/{record_id}/withdraw": {
    input: Assessor;
    reply: Changed;
  };
  "POST /restorations": {
    input: Selector;
    reply: Changed;
  };
  "POST /resume": {
    input: BriefQuery;
    reply: Brief;
  };
  "POST /revocations": {
    input: Selector;
    reply: Changed;
  };
  "POST /runs/{run_id}/feedback": {
    input: NewFeedback;
    reply: Feedback;
  };
  "PUT /sessions/{session_id}": {
    input: SessionWindow;
    reply: Receipt;
  };
}

export interface Answer {
  status: "answered" | "unknown";
  answer: string | null;
  citations: Quote[];
  recall: Recall;
  reason: "no_evidence" | "not_in_evidence" | "unsupported" | "unreadable" | "changed" | null;
  further: FurtherRecall[];
  model: string | null;
  calls: number;
  tokens: number;
  cost_usd: number | null;
}

export interface AskRequest {
  /** Of a long one, recall uses the part that asks. */
  query?: string;
  /** The chat so far, oldest first, in place of `query`. What it holds already is left out. */
  messages?: readonly Message[] | null;
  /** Begin `context` with the user's profile. The default is true with `messages`. */
  profile?: boolean | null;
  /** Whose memory to search. Without one it is the unnamed user's, not everyone's. */
  user_id?: string;
  all_users?: boolean;
  include_shared?: boolean;
  /** Admits this agent's records and those with no agent. */
  agent_id?: string | null;
  /** Admits this workspace's records and those with no workspace. */
  workspace?: string | null;
  session_id?: string | null;
  scopes?: readonly string[];
  /** `field: value` or `field: {operator: value}`, joined by AND. Nest with `and`, `or`, `not`. */
  filters?: { [key: string]: unknown };
  limit?: number;
  /** For each recall's context. */
  token_budget?: number;
  /** With false no block is written, for a caller who reads only the hits and facts. */
  context?: boolean;
  /** Leave out hits below this score, in place of the default test of relevance. */
  min_score?: number | null;
  /** What "last week" is measured from. */
  now?: string | Date | null;
  /** Leave out what was said after this time. A date with no time is its whole day, in UTC. */
  as_of?: string | Date | null;
  exclude?: Exclusions | null;
  /** Have a cross-encoder read the best candidates. This is much slower. */
  rerank?: boolean;
  /** Return what each signal added to each hit, and how long each stage took. */
  explain?: boolean;
  /** Whether a server's run may keep the query's text. Agents' hooks send `if_captured`, which keeps it only while the project's `capture` is `sessions`. */
  keep_query?: "default" | "if_captured" | "never";
  /** With the first. The model words the others, and each takes one more call to it. */
  max_recalls?: number;
}

export interface Assessment {
  record_id: string;
  type: "endorsement" | "dispute";
  status: "standing" | "outdated" | "dismissed" | "corrected" | "upheld";
  name: string;
  actor: string;
  user_id: string | null;
  reason: string;
  version: number;
  made_at: string;
  reviewer: string | null;
}

export interface AssessmentPage {
  next: string | null;
  results: Assessment[];
}

export interface Assessor {
  /** Who says so, such as an agent's name. The default is the caller's own. */
  name?: string | null;
  /** The end user on whose behalf. On a shared record, no other user then learns of it. */
  user_id?: string;
}

export interface Brief {
  status: "ok" | "empty";
  context: string;
  token_count: number;
  citations: Citation[];
  items: BriefItem[];
  open_todos: number;
}

export interface BriefItem {
  section: "handovers" | "evidence" | "topic" | "todos" | "lessons" | "decisions" | "facts" | "loose_ends" | "recent";
  record_id: string;
  occurred_at: string;
}

export interface BriefQuery {
  /** With none, the unnamed user's. */
  user_id?: string;
  agent_id?: string | null;
  /** Who reads it. Work that was handed to this agent comes first. The default is `agent_id`. */
  for_agent?: string | null;
  /** Covers this workspace and global memory. With none it is `~`, which holds agents' chats that have no workspace. */
  workspace?: string | null;
  scopes?: readonly string[] | null;
  include_shared?: boolean;
  /** What the session is about. Excerpts on it get the largest share of the budget. */
  topic?: string | null;
  token_budget?: number;
}

export interface Changed {
  changed: number;
  dry_run: boolean;
  derived: number;
  fingerprint: string | null;
}

/** The characters `text[start:end]` of one version of a record. */
export interface Citation {
  record_id: string;
  version: number;
  external_id: string | null;
  start: number;
  end: number;
  document: Location | null;
}

/** What a recall could look at, among all that its caller may see. */
export interface Coverage {
  complete: boolean;
  sources: SourceHealth[];
  degraded: string[];
  awaiting_embedding: number;
}

export interface Difference {
  change: "same" | "removed" | "added";
  text: string;
}

export interface Edit {
  text?: string | null;
  tags?: readonly string[] | null;
  /** Replaces the whole object. */
  metadata?: { [key: string]: unknown } | null;
  /** Null takes the expiry away. */
  expires_at?: string | Date | null;
  reason?: string | null;
  /** The version last seen. If the record has moved on, the edit is refused. */
  version?: number | null;
}

export interface EmbeddingStatus {
  status: "off" | "loading" | "ready" | "unavailable";
  model: string | null;
  detail: string | null;
  passages: number;
  embedded: number;
  serving_model: string | null;
}

export interface Entity {
  type: "user" | "session" | "agent" | "workspace" | "scope";
  name: string | null;
  user_id: string | null;
  records: number;
  hidden: number;
  last_at: string;
}

export interface EntityPage {
  count: number;
  next: string | null;
  results: Entity[];
}

/** The receipt for an erasure. */
export interface Erasure {
  id: string | null;
  status: "dry_run" | "scrubbing" | "complete";
  erased: number;
  erased_derived: number;
  requested_at: string | null;
  completed_at: string | null;
  audit_seq: number | null;
  echoes: string[];
  fingerprint: string | null;
}

/** What the caller's chat already holds. It is left out of both the hits and the context. */
export interface Exclusions {
  citations?: readonly Quoted[];
  record_ids?: readonly string[];
  session_ids?: readonly string[];
  /** Whole messages, matched exactly. */
  texts?: readonly string[];
}

/** A fact, summary or lesson, with the words that it rests on. */
export interface Fact {
  record_id: string;
  version: number;
  kind: "message" | "note" | "document" | "code" | "fact" | "summary" | "lesson" | "decision";
  key: string | null;
  text: string;
  score: number | null;
  status: "current" | "superseded" | "duplicate" | "ended";
  replaced_by: string | null;
  occurred_at: string;
  user_id: string | null;
  speaker: string | null;
  metadata: { [key: string]: unknown };
  citations: Citation[];
  quotes: string[];
  followed_by: string | null;
  disputed: boolean;
}

export interface FactPage {
  next: string | null;
  results: Fact[];
}

export interface Feedback {
  rating: "up" | "down" | null;
  note: string | null;
}

export interface Forgetting {
  reason?: string | null;
  /** With false, nothing stops the same record from being sent again, as in a key-value store. */
  tombstone?: boolean;
}

export interface FurtherRecall {
  query: string;
  recall: Recall;
}

export interface Handover {
  /** What is to be done. */
  text: string;
  /** The agent whose brief it leads, such as `codex`. */
  to: string;
  /** The ids of records that the agent should read with it. */
  evidence?: readonly string[];
  /** Who hands it over. */
  name?: string | null;
  /** Whose memory this is. Without one it belongs to the project's unnamed user. */
  user_id?: string;
  workspace?: string | null;
  scope?: string;
  /** Let it reach that agent whichever user it works for. */
  shared?: boolean;
}

export interface History {
  next: string | null;
  results: Version[];
}

/** A record's best passage. */
export interface Hit {
  record_id: string;
  version: number;
  external_id: string | null;
  kind: "message" | "note" | "document" | "code" | "fact" | "summary" | "lesson" | "decision";
  text: string;
  start: number;
  end: number;
  score: number;
  occurred_at: string;
  role: "user" | "assistant" | "system" | "tool";
  speaker: string | null;
  user_id: string | null;
  session_id: string | null;
  tags: string[];
  metadata: { [key: string]: unknown };
  signals: { [key: string]: number } | null;
  replaced_by: string[];
  document: Location | null;
  disputed: boolean;
}

export interface JobCounts {
  pending: number;
  failed: number;
}

export interface Justified {
  /** Kept in the audit trail, so it should not repeat what the records say. */
  reason: string;
}

/** A part of a message that gave no text, such as an image. */
export interface LeftOut {
  message: number;
  type: string;
}

export interface Link {
  /** Any label, such as `replies_to`. With `derived_from`, the record is hidden and erased along with its target. */
  type: string;
  record_id: string;
}

/** Where an excerpt stands in a synced file. */
export interface Location {
  source: string;
  path: string;
  start_line: number;
  end_line: number;
  content_hash: string;
  observed_at: string;
  page: number | null;
}

/** A turn with `text`, or one with `content` as OpenAI's and Anthropic's SDKs make it. */
export interface Message {
  text?: string;
  kind?: "message" | "note" | "document" | "code" | "fact" | "summary" | "lesson" | "decision";
  /** Whose memory this is. Without one it belongs to the project's unnamed user. */
  user_id?: string;
  agent_id?: string | null;
  workspace?: string | null;
  session_id?: string | null;
  role?: "user" | "assistant" | "system" | "tool" | "developer";
  /** A display name. */
  speaker?: string | null;
  /** When it was said. The default is now. */
  occurred_at?: string | Date | null;
  /** Your own id, unique within a user, session and scope. A new text under it adds a version. */
  external_id?: string | null;
  scope?: string;
  /** Let every user of the project recall it. */
  shared?: boolean;
  tags?: readonly string[];
  metadata?: { [key: string]: unknown };
  provenance?: Provenance | null;
  links?: readonly Link[];
  /** The exact words that support it. It is then derived from each of those records. */
  citations?: readonly Quoted[];
  expires_at?: string | Date | null;
  /** For a fact: what it is about, such as `user.home_city`. */
  key?: string | null;
  /** In place of `text`. Its text is kept, and the reply names each part that had none. */
  content?: string | readonly ({ [key: string]: unknown })[] | null;
}

export interface Move {
  /** Kept in the audit trail, so it should not repeat what the records say. */
  reason: string;
  /** Count, and change nothing. */
  dry_run?: boolean;
  /** A dry run's `fingerprint`. If its records have changed since, the request is refused. */
  expect?: string | null;
  user_id?: string | null;
  session_id?: string | null;
  ids?: readonly string[] | null;
  all_users?: boolean;
  /** As in a recall. */
  filters?: { [key: string]: unknown } | null;
  /** Words that a record must all hold. Only one that ends in a star matches a word's start. */
  q?: string | null;
  /** `q` matches all that it does in a `loose` list. */
  loose?: boolean;
  status?: "active" | "revoked" | "abandoned" | "expired" | "outdated" | "proposed" | "rejected" | "all";
  to_user_id?: string;
  to_scope?: string | null;
}

export interface NewAssessment {
  /** Who says so, such as an agent's name. The default is the caller's own. */
  name?: string | null;
  /** The end user on whose behalf. On a shared record, no other user then learns of it. */
  user_id?: string;
  reason: string;
  /** The version that was read. If the record has moved on, the request is refused. */
  version?: number | null;
}

/** It replaces any earlier feedback on the run. */
export interface NewFeedback {
  /** Null takes the rating away. */
  rating: "up" | "down" | null;
  note?: string | null;
  /** The returned records that the rating is a vote on. Votes on the run's other records stay. Without it, the vote is on the first hit. An empty list rates the run and casts no vote. */
  record_ids?: readonly string[] | null;
}

export interface NewRecord {
  text: string;
  kind?: "message" | "note" | "document" | "code" | "fact" | "summary" | "lesson" | "decision";
  /** Whose memory this is. Without one it belongs to the project's unnamed user. */
  user_id?: string;
  agent_id?: string | null;
  workspace?: string | null;
  session_id?: string | null;
  role?: "user" | "assistant" | "system" | "tool" | "developer";
  /** A display name. */
  speaker?: string | null;
  /** When it was said. The default is now. */
  occurred_at?: string | Date | null;
  /** Your own id, unique within a user, session and scope. A new text under it adds a version. */
  external_id?: string | null;
  scope?: string;
  /** Let every user of the project recall it. */
  shared?: boolean;
  tags?: readonly string[];
  metadata?: { [key: string]: unknown };
  provenance?: Provenance | null;
  links?: readonly Link[];
  /** The exact words that support it. It is then derived from each of those records. */
  citations?: readonly Quoted[];
  expires_at?: string | Date | null;
  /** For a fact: what it is about, such as `user.home_city`. */
  key?: string | null;
}

export interface Problem {
  cause: "broker_down" | "no_worker" | "model_unavailable" | "failed" | "no_compiler" | "cap" | "cooldown" | "retrying" | "unpriced" | "replica_behind";
  detail: string;
  fix: string;
  until: string | null;
}

export interface Profile {
  facts: Fact[];
  context: string;
  token_count: number;
  citations: Citation[];
  complete: boolean;
}

export interface ProjectStatus {
  records: number;
  jobs: JobCounts;
  embeddings: EmbeddingStatus;
  project: string;
  user_id: string | null;
  permissions: string[];
  mode: "private" | "intelligence";
  capture: "manual" | "preferences" | "sessions";
  health: "ok" | "degraded";
  problems: Problem[];
}

/** Where a record came from. */
export interface Provenance {
  provider?: string | null;
  model?: string | null;
  tool?: string | null;
  /** A URL, path or id. Quoth stores it and never follows it. */
  source?: string | null;
}

export interface Question {
  /** Of a long one, recall uses the part that asks. */
  query?: string;
  /** The chat so far, oldest first, in place of `query`. What it holds already is left out. */
  messages?: readonly Message[] | null;
  /** Begin `context` with the user's profile. The default is true with `messages`. */
  profile?: boolean | null;
  /** Whose memory to search. Without one it is the unnamed user's, not everyone's. */
  user_id?: string;
  all_users?: boolean;
  include_shared?: boolean;
  /** Admits this agent's records and those with no agent. */
  agent_id?: string | null;
  /** Admits this workspace's records and those with no workspace. */
  workspace?: string | null;
  session_id?: string | null;
  scopes?: readonly string[];
  /** `field: value` or `field: {operator: value}`, joined by AND. Nest with `and`, `or`, `not`. */
  filters?: { [key: string]: unknown };
  limit?: number;
  token_budget?: number;
  /** With false no block is written, for a caller who reads only the hits and facts. */
  context?: boolean;
  /** Leave out hits below this score, in place of the default test of relevance. */
  min_score?: number | null;
  /** What "last week" is measured from. */
  now?: string | Date | null;
  /** Leave out what was said after this time. A date with no time is its whole day, in UTC. */
  as_of?: string | Date | null;
  exclude?: Exclusions | null;
  /** Have a cross-encoder read the best candidates. This is much slower. */
  rerank?: boolean;
  /** Return what each signal added to each hit, and how long each stage took. */
  explain?: boolean;
  /** Whether a server's run may keep the query's text. Agents' hooks send `if_captured`, which keeps it only while the project's `capture` is `sessions`. */
  keep_query?: "default" | "if_captured" | "never";
}

/** Words that an answer rests on: `text[start:end]` of one version of a record. */
export interface Quote {
  record_id: string;
  version: number;
  external_id: string | null;
  start: number;
  end: number;
  quote: string;
  document: Location | null;
  disputed: boolean;
}

/** Some characters of a record. A recall's citations can be passed back as they came. */
export interface Quoted {
  record_id: string;
  version?: number | null;
  external_id?: string | null;
  start: number;
  end: number;
  /** Passed over: the record and the offsets say which characters are meant. */
  document?: unknown;
}

export interface Recall {
  id: string;
  status: "ok" | "empty";
  reason: "no_records" | "nothing_relevant" | "degraded_sources" | null;
  searched: number;
  mode: "hybrid" | "keywords";
  hits: Hit[];
  facts: Fact[];
  context: string;
  token_count: number;
  citations: Citation[];
  timings: { [key: string]: number } | null;
  coverage: Coverage;
  asked: string | null;
  profile: string[];
  left_out: LeftOut[];
  tuning: number | null;
}

/** The outcome of a write, with its records in the order they were sent. */
export interface Receipt {
  records: Stored[];
  embedded: boolean;
  left_out: LeftOut[];
}

export interface MemoryRecord {
  id: string;
  version: number;
  status: "active" | "revoked" | "abandoned" | "expired" | "outdated" | "proposed" | "rejected";
  kind: "message" | "note" | "document" | "code" | "fact" | "summary" | "lesson" | "decision";
  text: string;
  user_id: string | null;
  agent_id: string | null;
  workspace: string | null;
  session_id: string | null;
  role: "user" | "assistant" | "system" | "tool";
  speaker: string | null;
  external_id: string | null;
  scope: string;
  shared: boolean;
  key: string | null;
  tags: string[];
  metadata: { [key: string]: unknown };
  provenance: Provenance | null;
  links: Link[];
  content_hash: string;
  occurred_at: string;
  recorded_at: string;
  updated_at: string;
  expires_at: string | null;
  cut_off: number;
}

export interface RecordPage {
  count: number;
  next: string | null;
  results: MemoryRecord[];
}

export interface Rehearsable {
  /** Kept in the audit trail, so it should not repeat what the records say. */
  reason: string;
  /** Count, and change nothing. */
  dry_run?: boolean;
  /** A dry run's `fingerprint`. If its records have changed since, the request is refused. */
  expect?: string | null;
}

export interface Rollback {
  /** Kept in the audit trail, so it should not repeat what the records say. */
  reason: string;
  to_version: number;
  /** The version last seen. If the record has moved on, the rollback is refused. */
  version?: number | null;
}

/** Conditions are joined by AND, and need `user_id`, `ids` or `all_users`. */
export interface Selector {
  /** Kept in the audit trail, so it should not repeat what the records say. */
  reason: string;
  /** Count, and change nothing. */
  dry_run?: boolean;
  /** A dry run's `fingerprint`. If its records have changed since, the request is refused. */
  expect?: string | null;
  user_id?: string | null;
  session_id?: string | null;
  ids?: readonly string[] | null;
  all_users?: boolean;
  /** As in a recall. */
  filters?: { [key: string]: unknown } | null;
  /** Words that a record must all hold. Only one that ends in a star matches a word's start. */
  q?: string | null;
  /** `q` matches all that it does in a `loose` list. */
  loose?: boolean;
  status?: "active" | "revoked" | "abandoned" | "expired" | "outdated" | "proposed" | "rejected" | "all";
}

export interface SessionWindow {
  user_id?: string;
  /** The whole session or any run of its turns, oldest first. */
  messages: readonly Message[];
  wait?: boolean;
}

export interface SourceHealth {
  name: string;
  health: "ok" | "stale" | "partial" | "unavailable";
  detail: string | null;
  synced_at: string | null;
}

/** What became of one record of a write. */
export interface Stored {
  id: string;
  version: number;
  external_id: string | null;
  duplicate: boolean;
  suppressed: boolean;
  redacted: string[];
  cut_off: number;
  message: number | null;
  proposed: boolean;
}

/** A change names only the fields that it alters. */
export interface UserChange {
  /** Without one it is the project's unnamed user. */
  user_id?: string;
  /** Such as `America/Los_Angeles`. Null goes back to the project's. */
  timezone?: string | null;
}

export interface UserSettings {
  user_id: string | null;
  timezone: string | null;
  effective_timezone: string;
}

export interface Version {
  version: number;
  origin: "write" | "edit";
  recorded_at: string;
  text: string;
  tags: string[];
  metadata: { [key: string]: unknown };
  diff: Difference[];
}

export interface Write {
  records: readonly NewRecord[];
  /** Wait a bounded time for the records to be embedded. */
  wait?: boolean;
}
