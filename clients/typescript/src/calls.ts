// One request, checked and ready to be sent as often as it takes.

import { InvalidInput, NotFound } from "./errors.js";

export interface Abortable {
  /** Ends the call, its retries included. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface Once extends Abortable {
  /** Each call makes its own. Give one to carry the promise across a restart of your program. */
  idempotency_key?: string;
}

export interface Call extends Once {
  method: string;
  /** Under /api/v1, with its parameters. */
  path: string;
  body?: string;
  /** A model answers it. That is slow, and a second sending would be paid for again. */
  isPaid?: boolean;
}

/** `route` is written as in OpenAPI, and `id` takes the place of its one placeholder. */
export function callTo(route: string, options: object, id?: string): Call {
  const [method = "", template = ""] = route.split(/ (.*)/);
  const { signal, idempotency_key, ...fields } = options as Once;
  const path = template.replace(/\{(\w+)_id\}/, (_, noun) => segment(noun, id));
  refuseUnsetUser(fields);
  if ("filters" in fields && fields.filters) refuseUnset(fields.filters, "filters.");
  if (method === "GET") return { method, path: path + parameters(fields), signal };
  return { method, path, body: encoded(fields), signal, idempotency_key };
}

/** The options of a write, with a key that makes it safe to send twice. */
export function once<Options extends Once>(options: Options): Options {
  const idempotency_key = options?.idempotency_key || randomName();
  if (!/^[!-~]([ -~]*[!-~])?$/.test(idempotency_key)) {
    const message = "must be printable ASCII, with no space at either end";
    throw new InvalidInput(message, { field: "idempotency_key" });
  }
  return { ...options, idempotency_key };
}

/** As `once`. JSON drops what is undefined, and a condition that is dropped selects more. */
export function selection<Options extends Once>(options: Options): Options {
  const { signal, idempotency_key, ...conditions } = { ...options };
  refuseUnset(conditions, "");
  return once(options);
}

export function randomName(): string {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}

/** Without the field, a write is the unnamed user's and a list is everyone's. */
function refuseUnsetUser(fields: unknown, prefix = ""): void {
  if (!isObject(fields)) return;
  if ("user_id" in fields && typeof fields.user_id !== "string") {
    const message = "must be a string; name a user, or leave the field out";
    throw new InvalidInput(message, { field: `${prefix}user_id` });
  }
  for (const name of prefix ? [] : ["records", "messages"]) {
    const items = fields[name];
    if (!Array.isArray(items)) continue;
    for (const [at, item] of items.entries()) refuseUnsetUser(item, `${name}[${at}].`);
  }
}

function refuseUnset(conditions: object, prefix: string): void {
  for (const [name, value] of Object.entries(conditions)) {
    if (value === undefined) {
      const message = "must not be undefined; give a value, or leave the field out";
      throw new InvalidInput(message, { field: prefix + name });
    }
    if (isObject(value)) refuseUnset(value, `${prefix}${name}.`);
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** `fetch` takes one or two dots for a step in the path, however they are escaped. */
function segment(noun: string, id: unknown): string {
  const fits = typeof id === "string" && !/^\.{0,2}$|\p{Surrogate}/u.test(id);
  // The server unescapes a path before it routes it, and only a session's name may have a slash.
  if (fits && (noun === "session" || !id.includes("/"))) return encodeURIComponent(id);
  if (noun !== "session") throw new NotFound(`There is no ${noun} "${String(id).slice(0, 100)}".`);
  throw new InvalidInput('must be text that is not empty, "." or ".."', { field: "session_id" });
}

function parameters(fields: object): string {
  const plain: Record<string, unknown> = JSON.parse(encoded(fields));
  const given = Object.entries(plain).filter(([, value]) => value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `?${query}` : "";
}

function encoded(fields: object): string {
  try {
    return JSON.stringify(fields, lossless);
  } catch (cause) {
    const message = `The input cannot be sent as JSON: ${(cause as Error).message}.`;
    throw new InvalidInput(message, { cause });
  }
}

/** Left to itself, JSON sends these as null or as an empty object. */
function lossless(this: Record<string, unknown>, name: string, value: unknown): unknown {
  const given = this[name];
  if ((typeof given === "number" || given instanceof Date) && !Number.isFinite(+given)) {
    throw new TypeError(`${name} is ${given}`);
  }
  if (given instanceof Promise) throw new TypeError(`${name} is a promise that was not awaited`);
  if (given instanceof Map) return Object.fromEntries(given);
  return given instanceof Set ? [...given] : value;
}
