import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { Client, InvalidInput } from "quoth-client";
import { quothMemory } from "quoth-client/ai-sdk";
import { drop, eventually, hang, memory, refuse, scripted, someone, stored } from "./support.js";

const QUESTION = "Where did I move?";
const REPEATS = JSON.parse(readFileSync(new URL("repeats.json", import.meta.url)));
const user = (content) => ({ role: "user", content });
const text = (text) => ({ type: "text", text });
const call = (toolCallId) => ({ type: "tool-call", toolCallId, toolName: "look", input: "{}" });
const isRecall = ({ url }) => url.endsWith("/recall");
const by = (user_id, session_id) => ({ providerOptions: { quoth: { user_id, session_id } } });

function streamed(part) {
  if (part.type !== "text") return [part];
  const deltas = part.text.split(/(?= )/).map((delta) => ({ type: "text-delta", id: "0", delta }));
  return [{ type: "text-start", id: "0" }, ...deltas, { type: "text-end", id: "0" }];
}

/** One version of the SDK, with its own mock model. `replies` has the parts of each step's. */
async function load(name, mock) {
  const ai = await import(name);
  const Mock = (await import(`${name}/test`))[mock];
  const ending = (parts) => {
    const unified = parts.some((part) => part.toolName) ? "tool-calls" : "stop";
    if (name === "ai-5") return { finishReason: unified, usage: {} };
    return { finishReason: { unified }, usage: { inputTokens: {}, outputTokens: {} } };
  };

  function agent(options, replies = []) {
    const prompts = [];
    const next = ({ prompt }) => {
      prompts.push(prompt);
      return replies.shift() ?? [text("To Porto.")];
    };
    const base = new Mock({
      async doGenerate(params) {
        const content = next(params);
        return { content, warnings: [], ...ending(content) };
      },
      async doStream(params) {
        const parts = next(params);
        if (parts instanceof ReadableStream) return { stream: parts };
        const chunks = [...parts.flatMap(streamed), { type: "finish", ...ending(parts) }];
        return { stream: ReadableStream.from(chunks) };
      },
    });
    const middleware = quothMemory({ timeoutMs: 60_000, ...options });
    const model = ai.wrapLanguageModel({ model: base, middleware });
    const look = ai.tool({ inputSchema: ai.jsonSchema({}), execute: async () => "A map." });
    const settings = { model, system: "Be brief.", tools: { look }, stopWhen: ai.stepCountIs(5) };
    return {
      prompts,
      settings,
      generate: async (given) => (await ai.generateText({ ...settings, ...given })).text,
      async stream(given) {
        let said = "";
        for await (const delta of ai.streamText({ ...settings, ...given }).textStream)
          said += delta;
        return said;
      },
    };
  }
  return { ai, agent, ending };
}

const versions = {
  7: await load("ai", "MockLanguageModelV4"),
  6: await load("ai-6", "MockLanguageModelV3"),
  5: await load("ai-5", "MockLanguageModelV2"),
};

for (const [version, { ai, agent, ending }] of Object.entries(versions)) {
  describe(`AI SDK ${version}`, () => {
    for (const way of ["generate", "stream"]) {
      test(`${way} recalls once for all of a turn's steps, and stores what was said`, async () => {
        const user_id = someone();
        await memory.remember("I moved to Porto last week.", { user_id });
        const { client, requests } = scripted();
        const steps = [[text("One moment."), call("1")], [call("2")], [text("To Porto.")]];
        const assistant = agent({ client, user_id, session_id: "chat" }, steps);
        const messages = [user("An example"), { role: "assistant", content: "Hi" }, user(QUESTION)];
        assert.match(await assistant[way]({ messages }), /To Porto.$/);

        assert.equal(assistant.prompts.length, 3);
        for (const [system, , , { content }] of assistant.prompts) {
          assert.equal(system.content, "Be brief.");
          assert.match(content[0].text, /I moved to Porto last week/);
          assert.deepEqual([content.length, content[1].text], [2, QUESTION]);
        }
        assert.equal(requests.filter(isRecall).length, 1);
        const writes = requests.filter((request) => !isRecall(request));
        assert.doesNotMatch(JSON.stringify(writes), /last week/);
        assert.deepEqual((await stored(user_id)).slice(1), [
          `user: ${QUESTION}`,
          "assistant: One moment.",
          "assistant: To Porto.",
        ]);
      });
    }

    test("a stream that is aborted or fails leaves its question, and no half reply", async () => {
      const user_id = someone();
      const controller = new AbortController();
      const half = streamed(text("To"));
      const end = { type: "finish", ...ending([]) };
      async function* cutOff() {
        yield* half;
        controller.abort();
        yield end;
      }
      const failing = [...half, { type: "error", error: new Error("Overloaded") }, end];
      const assistant = agent({ user_id }, [
        ReadableStream.from(cutOff()),
        ReadableStream.from(failing),
      ]);
      for (const abortSignal of [controller.signal, undefined]) {
        const given = { ...assistant.settings, prompt: QUESTION, abortSignal, onError() {} };
        await ai.streamText(given).consumeStream();
      }
      await assistant.stream({ prompt: QUESTION });
      assert.deepEqual(await stored(user_id), [`user: ${QUESTION}`, "assistant: To Porto."]);
    });

    test("a missing user is an error before the model is called", async () => {
      for (const user_id of [undefined, null, " ", 7]) {
        assert.throws(() => quothMemory({ user_id }), InvalidInput);
      }
      for (const [options, given] of [[{}], [{ user_id() {} }], [{ user_id: "ana" }, by()]]) {
        const assistant = agent(options);
        await assert.rejects(assistant.generate({ prompt: QUESTION, ...given }), InvalidInput);
        assert.deepEqual(assistant.prompts, []);
      }
    });
  });
}

const { agent } = versions[7];

test("one model serves many users at once, and each sees only their own", async () => {
  const users = [someone(), someone()];
  await memory.rememberMany(users.map((user_id) => ({ user_id, text: `I moved to ${user_id}.` })));
  const assistant = agent({}, [[call("1")], [call("2")]]);
  await Promise.all(users.map((id) => assistant.generate({ prompt: QUESTION, ...by(id, "s") })));
  const seen = assistant.prompts.map((prompt) => JSON.stringify(prompt).match(/user-[\w-]{36}/g));
  assert.deepEqual(new Set(seen.map(String)), new Set(users));
  for (const id of users) assert.equal((await stored(id)).length, 3);
});

test("a chat is stored once whether its history is whole or trimmed", async () => {
  const user_id = someone();
  const assistant = agent({ user_id }, [[text("A")], [text("B")], [text("C")]]);
  const chat = [];
  for (const question of ["Tea?", "Yes", "Yes"]) {
    chat.push(user(question));
    const content = await assistant.generate({ messages: chat.slice(-3) });
    chat.push({ role: "assistant", content });
  }
  assert.deepEqual(
    await stored(user_id),
    chat.map(({ role, content }) => `${role}: ${content}`),
  );
  const [{ session_id }] = (await memory.records({ user_id })).results;
  assert.match(session_id, /^chat-\d{4}-\d\d-\d\d$/);
});

for (const [name, { runs, stored: expected }] of Object.entries(REPEATS)) {
  test(`what is stored when ${name}`, async () => {
    const user_id = someone();
    for (const [session_id, chat, reply] of runs) {
      const messages = chat.map((content, at) => ({
        role: at % 2 ? "assistant" : "user",
        content,
      }));
      const replies = { shift: () => [text(reply ?? assert.fail("The model is down"))] };
      const run = agent({ user_id, session_id }, replies).generate({ messages });
      await (reply ? run : assert.rejects(run, /is down/));
    }
    await eventually(async () => (await stored(user_id)).length >= expected.length);
    const texts = (await stored(user_id)).map((line) => line.replace(/^\w+: /, ""));
    assert.deepEqual(texts, expected);
  });
}

test("a question that an outage left with another middleware is stored on its retry", async () => {
  const options = { user_id: someone(), session_id: "chat" };
  const errors = [];
  const client = new Client({ fetch: refuse(500, "error") });
  const onError = (error) => errors.push(error);
  await agent({ ...options, client, onError }).generate({ prompt: QUESTION });
  await eventually(() => errors.length > 1);
  await agent(options).generate({ prompt: QUESTION });
  assert.deepEqual(await stored(options.user_id), [`user: ${QUESTION}`, "assistant: To Porto."]);
});

test("a question that comes again after an hour is new", async (t) => {
  const user_id = someone();
  const assistant = agent({ user_id, session_id: "chat" });
  await assistant.generate({ prompt: QUESTION });
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_600_001 });
  await assistant.generate({ prompt: QUESTION });
  assert.equal((await stored(user_id)).length, 4);
});

test("the options say where turns go, and whether they do", async () => {
  const user_id = someone();
  const place = { agent_id: "guide", workspace: "travel", scope: "private" };
  await agent({ user_id, ...place }).generate({ prompt: "I moved to Porto last week." });
  const [{ agent_id, workspace, scope }] = (await memory.records({ user_id })).results;
  assert.deepEqual({ agent_id, workspace, scope }, place);
  for (const options of [place, {}, { ...place, agent_id: "cook" }]) {
    const reader = agent({ user_id, ...options, store: false });
    await reader.generate({ prompt: QUESTION });
    assert.equal(/last week/.test(JSON.stringify(reader.prompts)), options === place);
  }
  assert.equal((await stored(user_id)).length, 2);
});

test("a picture with no words still gets the profile", async () => {
  const user_id = someone();
  await memory.remember("Is allergic to walnuts.", { user_id, kind: "fact" });
  const assistant = agent({ user_id });
  const picture = { type: "file", mediaType: "image/png", data: new Uint8Array(8) };
  await assistant.generate({ messages: [user([picture])] });
  assert.match(assistant.prompts[0][1].content[0].text, /walnuts/);
});

test("the agent answers while Quoth hangs, and the failure is logged", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  for (const way of ["generate", "stream"]) {
    const { client, requests } = scripted(Array(9).fill(hang));
    const assistant = agent({ client, user_id: "ana", timeoutMs: 20 }, [[call("1")]]);
    assert.equal(await assistant[way]({ prompt: QUESTION }), "To Porto.");
    assert.equal(requests.filter(isRecall).length, 1);
    await eventually(() => requests.every(({ signal }) => signal.aborted));
  }
  const logged = warn.mock.calls.map((call) => call.arguments[0]).join("\n");
  assert.match(logged, /could not recall memory.*within 20 ms/);
  assert.match(logged, /could not store memory/);
  assert.doesNotMatch(logged, /Porto|move|qth_/);
});

test("what was said in an outage is stored after it, once and in order", async () => {
  const [ana, ben] = [someone(), someone()];
  const errors = [];
  let send = (url, request) => (isRecall({ url }) ? refuse(500, "error")() : drop(url, request));
  const client = new Client({ fetch: (url, request) => send(url, request) });
  const assistant = agent({ client, onError: (error) => errors.push(error.name) });
  await assistant.generate({ prompt: QUESTION, ...by(ana) });
  await eventually(() => errors.includes("Unreachable"));
  assert.deepEqual(await stored(ana), [`user: ${QUESTION}`]);

  send = fetch;
  await assistant.generate({ prompt: "Hello", ...by(ben) });
  await eventually(async () => (await stored(ana)).length > 1);
  assert.deepEqual(await stored(ana), [`user: ${QUESTION}`, "assistant: To Porto."]);
});

test("a write that is refused is dropped, even if the handler throws", async (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const user_id = someone();
  const send = (url, request) =>
    !isRecall({ url }) && request.body.includes(QUESTION)
      ? refuse(403, "forbidden")()
      : fetch(url, request);
  const assistant = agent({ client: new Client({ fetch: send }), user_id, onError: assert.fail });
  await assistant.generate({ prompt: QUESTION });
  assert.deepEqual(await stored(user_id), ["assistant: To Porto."]);
  assert.equal(warn.mock.callCount(), 1);
});
