// tests/typescript runs these files against a server of its own, named in the environment.

import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { Client } from "quoth-client";

export const memory = new Client();
export const someone = () => `user-${randomUUID()}`;

export async function stored(user_id) {
  const { results } = await memory.records({ user_id, order: "oldest" });
  return results.map(({ role, text }) => `${role}: ${text}`);
}

export async function eventually(check) {
  for (let tries = 0; !(await check()); tries++) {
    if (tries > 1000) throw new Error("it never came true");
    await setTimeout(20);
  }
}

/** A client whose coming requests each meet a step of `script`, and then the real server. */
export function scripted(script = [], options = {}) {
  const requests = [];
  const send = (url, request) => {
    requests.push({ url, ...request });
    return (script.shift() ?? fetch)(url, request);
  };
  return { client: new Client({ fetch: send, ...options }), requests };
}

/** The server gets the request, and the client gets no reply. */
export async function drop(url, request) {
  await (await fetch(url, request)).text();
  throw new TypeError("fetch failed");
}

export function hang(_, { signal }) {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

export function refuse(status, code, wait) {
  const headers = wait === undefined ? {} : { "Retry-After": wait };
  return async () => Response.json({ error: { code, message: code } }, { status, headers });
}
