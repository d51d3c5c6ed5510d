import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { inspect } from "node:util";
import * as quoth from "quoth-client";
import { drop, hang, memory, refuse, scripted, someone, stored } from "./support.js";

const reason = "A test";

async function all(iterator) {
  const items = [];
  for await (const item of iterator) items.push(item);
  return items;
}

test("a record is stored, recalled, corrected, hidden and erased", async () => {
  const user_id = someone();
  const occurred_at = new Date("2026-03-01T10:00:00Z");
  const { id } = await memory.remember("I moved to Porto.", { user_id, occurred_at, wait: true });
  const found = await memory.recall("Where did I move?", { user_id });
  assert.match(found.context, /I moved to Porto/);
  assert.equal((await memory.rateRun(found.id, { rating: "up" })).rating, "up");
  assert.ok((await memory.deleteRun(found.id)).id);
  assert.deepEqual(new Date((await memory.get(id)).occurred_at), occurred_at);

  assert.equal((await memory.edit(id, { text: "I moved to Braga." })).version, 2);
  await assert.rejects(memory.edit(id, { text: "Faro", version: 1 }), quoth.Conflict);
  assert.equal((await memory.rollBack(id, { to_version: 1, reason })).text, "I moved to Porto.");
  assert.equal((await all(memory.iterHistory(id, { limit: 2 }))).length, 3);
  assert.equal((await memory.revoke(id, { reason })).status, "revoked");
  assert.equal((await memory.restore(id, { reason })).status, "active");

  const receipt = await memory.forget(id, { reason });
  assert.equal((await memory.erasure(receipt.id)).id, receipt.id);
  await assert.rejects(memory.get(id), quoth.NotFound);
});

test("a selection is hidden, brought back, moved and erased", async () => {
  const [user_id, to_user_id] = [someone(), someone()];
  const turns = [{ text: "Hello there." }, { role: "assistant", text: "Welcome." }];
  const { records } = await memory.syncSession("a/b ?#%é", turns, { user_id });
  assert.equal((await memory.get(records[0].id)).session_id, "a/b ?#%é");
  const statuses = () => Promise.all(records.map(async ({ id }) => (await memory.get(id)).status));
  await memory.revokeMany({ user_id, reason });
  assert.deepEqual(await statuses(), ["revoked", "revoked"]);
  await memory.restoreMany({ user_id, reason });
  await memory.abandon(records[1].id, { reason });
  assert.deepEqual(await statuses(), ["active", "abandoned"]);
  await memory.move({ user_id, to_user_id, reason });
  assert.equal((await all(memory.iterEntities({ type: "user", user_id: to_user_id }))).length, 1);
  await memory.erase({ user_id: to_user_id, reason });
  assert.deepEqual(await stored(to_user_id), []);
});

test("a user's facts, brief and settings are read", async () => {
  const user_id = someone();
  await memory.remember("Is allergic to walnuts.", { user_id, kind: "fact", scope: "health" });
  assert.equal((await all(memory.iterFacts({ user_id }))).length, 1);
  const profile = await memory.profile({ user_id, scopes: ["default", "health"] });
  assert.match(profile.context, /walnuts/);
  assert.match((await memory.resume({ user_id, scopes: ["health"] })).context, /walnuts/);
  await memory.configureUser({ user_id, timezone: "Europe/Lisbon" });
  assert.equal((await memory.userSettings({ user_id })).timezone, "Europe/Lisbon");
  assert.deepEqual(
    Object.keys(await memory.request("get", "/status")),
    Object.keys(await memory.status()),
  );
});

test("each page is fetched when it is reached", async () => {
  const user_id = someone();
  await memory.rememberMany(["a", "b", "c"].map((text) => ({ text, user_id })));
  const { client, requests } = scripted();
  const seen = [];
  const listing = { user_id, limit: 2, order: "oldest", since: new Date(0), q: undefined };
  for await (const { text } of client.iterRecords(listing)) seen.push(text + requests.length);
  assert.deepEqual(seen, ["a1", "b1", "c2"]);
});

test("a chat is sent without the bytes of its pictures", async () => {
  const user_id = someone();
  const picture = { type: "image_url", image_url: { url: "data:PIXELS" } };
  const messages = [{ role: "user", content: [{ type: "text", text: "My cat Miso." }, picture] }];
  const { client, requests } = scripted();
  const receipt = await client.syncSession("cats", messages, { user_id });
  assert.deepEqual(receipt.left_out, [{ message: 0, type: "image_url" }]);
  assert.equal((await client.recall({ messages, user_id })).asked, "My cat Miso.");
  assert.doesNotMatch(JSON.stringify(requests), /PIXELS/);
  assert.deepEqual(await stored(user_id), ["user: My cat Miso."]);
});

test("an unset user is refused before anything is sent", async () => {
  const { client, requests } = scripted();
  for (const user_id of [undefined, null]) {
    for (const call of [
      () => client.remember("x", { user_id }),
      () => client.rememberMany([{ text: "x", user_id }]),
      () => client.syncSession("s", [{ text: "x" }], { user_id }),
      () => client.syncSession("s", [{ role: "user", content: "x", user_id }]),
      () => client.recall("x", { user_id }),
      () => client.recall({ messages: [{ text: "x" }], user_id }),
      () => client.records({ user_id }),
      () => client.iterFacts({ user_id }).next(),
      () => client.profile({ user_id }),
      () => client.erase({ user_id, all_users: true, reason }),
      () => client.request("GET", "runs", { user_id }),
    ]) {
      await assert.rejects(call, { name: "InvalidInput", field: /user_id$/ }, String(call));
    }
  }
  assert.deepEqual(requests, []);
});

test("what JSON or a path would silently change is refused", async () => {
  const { client, requests } = scripted();
  for (const call of [
    () => client.erase({ user_id: "ana", session_id: undefined, reason }),
    () => client.erase({ user_id: "ana", dry_run: undefined, reason }),
    () => client.revokeMany({ user_id: "ana", filters: { and: [{ kind: undefined }] }, reason }),
    () => client.recall("x", { filters: { "metadata.team": undefined } }),
    () => client.edit("id", { expires_at: new Date("soon") }),
    () => client.remember("x", { metadata: { size: Number.NaN } }),
    () => client.remember("x", { metadata: { size: 1n } }),
    () => client.remember("x", { user_id: () => "ana" }),
    () => client.records({ user_id: { id: "ana" } }),
    () => client.remember("x", { idempotency_key: "é" }),
    ...[undefined, "", "..", "\ud800"].map((id) => () => client.syncSession(id, [{ text: "x" }])),
  ]) {
    await assert.rejects(call, quoth.InvalidInput, String(call));
  }
  for (const id of [undefined, "", "..", "a/versions"]) {
    await assert.rejects(client.forget(id), quoth.NotFound);
  }
  assert.deepEqual(requests, []);
});

test("a refusal has its class, status and field", async () => {
  const misspelt = { name: "InvalidInput", status: 400, field: "userId", message: /user_id/ };
  await assert.rejects(memory.recall("x", { userId: "ana" }), misspelt);
  await assert.rejects(memory.withOptions({ apiKey: "qth_no" }).status(), quoth.Unauthorized);
  const astray = memory.withOptions({ url: `${process.env.QUOTH_URL}/elsewhere` });
  await assert.rejects(astray.status(), { name: "QuothError", code: "unexpected", status: 404 });
});

test("a bad address or key fails at once, and a client never prints its key", () => {
  for (const options of [
    { apiKey: "" },
    { apiKey: undefined },
    { apiKey: "qth_…" },
    { url: "localhost:8787" },
    { url: "http://ana:secret@localhost" },
    "http://localhost",
  ]) {
    assert.throws(() => new quoth.Client(options), quoth.NoCredentials);
  }
  assert.doesNotMatch(inspect(memory, { depth: 9, showHidden: true }), /qth_/);
});

test("a write whose reply is lost is stored once", async () => {
  const user_id = someone();
  const { client, requests } = scripted([drop]);
  await client.remember("Yes.", { user_id, kind: "message" });
  assert.equal(requests.length, 2);

  const hasty = scripted([drop], { retries: 0 }).client;
  const error = await hasty.remember("No.", { user_id, kind: "message" }).catch((error) => error);
  assert.ok(error instanceof quoth.Unreachable);
  const { idempotency_key } = error;
  await client.remember("No.", { user_id, kind: "message", idempotency_key });
  assert.deepEqual(await stored(user_id), ["user: Yes.", "user: No."]);
});

test("only what may pass is tried again", async () => {
  const fromAProxy = async () => new Response("Bad gateway", { status: 502 });
  const cases = [
    [refuse(429, "rate_limited", 0), 2],
    [refuse(503, "busy", 0), 2],
    [fromAProxy, 2],
    [refuse(429, "quota_exceeded", 61), 1],
    [refuse(503, "storage"), 1],
    [refuse(500, "error"), 1],
  ];
  const trying = cases.map(async ([step, tries]) => {
    const { client, requests } = scripted([step, step, step], { retries: 1 });
    await assert.rejects(client.status(), quoth.QuothError);
    assert.equal(requests.length, tries);
  });
  await Promise.all(trying);
});

test("a retry waits as long as the server asked", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const { client, requests } = scripted([refuse(429, "rate_limited", 30), refuse(404, "gone")]);
  const failing = assert.rejects(client.status(), quoth.NotFound);
  const triesAfter = async (ms) => {
    t.mock.timers.tick(ms);
    await new Promise(setImmediate);
    return requests.length;
  };
  assert.deepEqual(
    [await triesAfter(0), await triesAfter(29_999), await triesAfter(300)],
    [1, 1, 2],
  );
  await failing;
});

test("a signal ends a request and a pause alike", async () => {
  for (const step of [hang, refuse(429, "rate_limited", 60)]) {
    const { client, requests } = scripted([step]);
    const controller = new AbortController();
    const calling = client.remember("x", { signal: controller.signal });
    setImmediate(() => controller.abort());
    await assert.rejects(calling, { name: "AbortError" });
    await assert.rejects(client.status({ signal: controller.signal }), { name: "AbortError" });
    assert.equal(requests.length, 1);
  }
});

test("a reply that stalls times out, and a redirect is not followed", async (t) => {
  const server = createServer((request, reply) => {
    if (request.method === "POST") reply.writeHead(302, { Location: "/login" }).end();
    else reply.write("{");
  }).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const client = memory.withOptions({
    url: `http://127.0.0.1:${server.address().port}`,
    retries: 0,
  });
  await assert.rejects(client.withOptions({ timeoutMs: 50 }).status(), quoth.Unreachable);
  await assert.rejects(client.remember("x"), { code: "unexpected", status: 302 });
});
