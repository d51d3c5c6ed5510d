export type { Abortable, Once } from "./calls.js";
export { type AskOptions, Client, type RecallOptions, type RememberOptions } from "./client.js";
export type { ClientOptions } from "./connection.js";
export * from "./errors.js";
export type { ChatMessage } from "./messages.js";
export type * from "./schema.js";
export { VERSION } from "./schema.js";
