import type { FastifyError } from "fastify";
import { hasZodFastifySchemaValidationErrors } from "fastify-type-provider-zod";
import { DISK_FULL, isDiskFull } from "../../platform/disk.ts";
import { isDamage } from "../../platform/sqlite/rescue.ts";
import { CodeTapError, ERROR_STATUS } from "../../protocol/errors.ts";
import type { App, Services } from "./services.ts";

/** Every failure leaves as `{error, code}`. */
export function handleErrors(app: App, { core }: Services): void {
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const known = explain(error, request.routeOptions.bodyLimit);
    // Log the route's pattern. Its URL holds whatever the caller put there.
    if (!known) core.log.error({ err: error, route: request.routeOptions.url }, "A request failed");
    const fix = isDamage(error)
      ? "Its database is damaged. Run `codetap stop` and then `codetap`, which repairs it"
      : `See ${core.home.log}`;
    const { message, code } = known ?? new CodeTapError("internal", `CodeTap failed: ${error.message}. ${fix}.`);
    return reply.status(ERROR_STATUS[code]).send({ error: message, code });
  });
  app.setNotFoundHandler(({ method }) => {
    throw new CodeTapError("not_found", `There is no such ${method} route. /api/openapi.json lists them.`);
  });
}

function explain(error: FastifyError, bodyLimit: number): CodeTapError | undefined {
  if (error instanceof CodeTapError) return error;
  if (isDiskFull(error)) return new CodeTapError("disk_full", `${DISK_FULL} Then try again: this was not done.`);
  if (hasZodFastifySchemaValidationErrors(error)) {
    const faults = error.validation.map(
      ({ instancePath, message }) => `${instancePath.slice(1).replaceAll("/", ".") || "body"}: ${message}`,
    );
    return new CodeTapError(
      "bad_request",
      `The request is malformed (${faults.join("; ")}). Fix that and send it again.`,
    );
  }
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode === 413)
    return new CodeTapError("too_large", `The body is too large. Send less than ${bodyLimit / 1024} KB.`);
  if (statusCode === 404 || statusCode === 403) return new CodeTapError("not_found", "There is no such file.");
  return statusCode < 500 ? new CodeTapError("bad_request", `${message}. Send JSON, as application/json.`) : undefined;
}
