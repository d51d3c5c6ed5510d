// Make the calls that arrive on stdin with Mem0's npm client.
import { createInterface } from "node:readline";
import { MemoryClient } from "mem0ai";

const clients = {};

for await (const line of createInterface({ input: process.stdin })) {
  const { host, key, method, arguments: given, options } = JSON.parse(line);
  let answer;
  try {
    clients[key] ??= new MemoryClient({ apiKey: key, host });
    const last = Object.keys(options).length ? [options] : [];
    answer = { reply: await clients[key][method](...given, ...last) };
  } catch (error) {
    answer = { error: `${error.name}: ${error.message}` };
  }
  console.log(JSON.stringify(answer));
}
