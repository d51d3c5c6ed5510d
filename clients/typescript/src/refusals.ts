import * as errors from "./errors.js";

type Kind = typeof errors.QuothError;

const BY_CODE = new Map<string, Kind>([
  ["model_unavailable", errors.ModelUnavailable],
  ["model_failed", errors.ModelFailed],
  ["quota_exceeded", errors.QuotaExceeded],
  ["busy", errors.Busy],
  ["storage", errors.StorageError],
  ["newer_file", errors.NewerFile],
  ["disk_full", errors.DiskFull],
]);

const BY_STATUS: Record<number, Kind> = {
  400: errors.InvalidInput,
  401: errors.Unauthorized,
  403: errors.Forbidden,
  404: errors.NotFound,
  409: errors.Conflict,
  413: errors.InvalidInput,
  429: errors.RateLimited,
};

/** The error for a reply that is not a success. `body` is its JSON, if it had any. */
export function refusal({ status, headers }: Response, body: unknown, host: string) {
  const told = (body as { error?: Partial<errors.QuothError> } | undefined)?.error;
  const { code, message, field } =
    typeof told?.code === "string" && typeof told.message === "string"
      ? (told as errors.QuothError)
      : { code: "unexpected", message: `${host} answered ${status}, and not as Quoth does.` };
  const wait = headers.get("Retry-After") ?? "";
  return Object.assign(new (kindOf(status, code))(message), {
    status,
    code,
    field: field ?? undefined,
    recall: (body as Partial<errors.QuothError> | undefined)?.recall,
    retry_after: /^\d+$/.test(wait) ? Number(wait) : undefined,
  });
}

/** By code and then by status, so that a code that a later server adds still finds its class. */
function kindOf(status: number, code: string): Kind {
  // A wrong address is not a missing record.
  if (code === "unexpected" && status === 404) return errors.QuothError;
  const usual = status >= 500 ? errors.ServerError : errors.QuothError;
  return BY_CODE.get(code) ?? BY_STATUS[status] ?? usual;
}
