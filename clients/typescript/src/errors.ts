import type { Recall } from "./schema.js";

/** A failure with a stable `code`, a message for people, and the input `field` at fault. */
export class QuothError extends Error {
  override name = "QuothError";
  code = "error";
  field?: string;
  /** Of the server's reply, if there was one. */
  status?: number;
  /** How many seconds the server asked for, before another try. */
  retry_after?: number;
  /** Of a write. Pass it to the same call later, and that cannot write twice either. */
  idempotency_key?: string;
  /** Of an ask that got as far as its model: the evidence, for the caller to read instead. */
  recall?: Recall;

  constructor(message: string, { field, ...options }: { field?: string; cause?: unknown } = {}) {
    super(field ? `${field}: ${message}` : message, options);
    this.field = field;
  }
}

/** There is no key, or the address is not a URL. */
export class NoCredentials extends Error {
  override name = "NoCredentials";
}

export class InvalidInput extends QuothError {
  override name = "InvalidInput";
  override code = "invalid";
}

/** The key is unknown, revoked or expired. */
export class Unauthorized extends QuothError {
  override name = "Unauthorized";
  override code = "unauthorized";
}

/** The key's permissions or limits do not allow it. */
export class Forbidden extends QuothError {
  override name = "Forbidden";
  override code = "forbidden";
}

export class NotFound extends QuothError {
  override name = "NotFound";
  override code = "not_found";
}

/** The request was based on a state that no longer holds. */
export class Conflict extends QuothError {
  override name = "Conflict";
  override code = "conflict";
}

export class ModelUnavailable extends Conflict {
  override name = "ModelUnavailable";
  override code = "model_unavailable";
}

export class RateLimited extends QuothError {
  override name = "RateLimited";
  override code = "rate_limited";
}

export class QuotaExceeded extends QuothError {
  override name = "QuotaExceeded";
  override code = "quota_exceeded";
}

/** No reply came, so a write may or may not have been stored. */
export class Unreachable extends QuothError {
  override name = "Unreachable";
  override code = "unreachable";
}

/** The request was sound. The fault lies with Quoth, its disk or a proxy in front of it. */
export class ServerError extends QuothError {
  override name = "ServerError";
}

/** Nothing was stored, and a retry is safe. */
export class Busy extends ServerError {
  override name = "Busy";
  override code = "busy";
}

/** The project's model, or its provider, gave no answer. The message names the cause. */
export class ModelFailed extends ServerError {
  override name = "ModelFailed";
  override code = "model_failed";
}

/** The project's file cannot be read or written. */
export class StorageError extends ServerError {
  override name = "StorageError";
  override code = "storage";
}

export class DiskFull extends StorageError {
  override name = "DiskFull";
  override code = "disk_full";
}

/** A later version of Quoth wrote the file. */
export class NewerFile extends StorageError {
  override name = "NewerFile";
  override code = "newer_file";
}
