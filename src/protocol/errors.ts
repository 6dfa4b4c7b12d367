export const ERROR_STATUS = {
  bad_request: 400,
  unknown_adapter: 400,
  bad_folder: 400,
  unsupported: 400,
  unauthorized: 401,
  forbidden: 403,
  untrusted_folder: 403,
  not_found: 404,
  already_answered: 409,
  not_live: 409,
  open_elsewhere: 409,
  needs_consent: 409,
  conflict: 409,
  cancelled: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  bad_config: 500,
  agent_failed: 502,
  api_error: 502,
  invalid_output: 502,
  not_signed_in: 503,
  unavailable: 503,
  offline: 503,
  timeout: 504,
  disk_full: 507,
} as const;
export type ErrorCode = keyof typeof ERROR_STATUS;

/** A failure the user can act on: its message names the cause and the fix. */
export class CodeTapError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = "CodeTapError";
    this.code = code;
  }
}

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === "string" && Object.hasOwn(ERROR_STATUS, code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a model that called a tool. */
export function wrongArguments(faults: string): CodeTapError {
  return new CodeTapError("bad_request", `The arguments are wrong (${faults}). Fix them and call again.`);
}
