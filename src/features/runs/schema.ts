import { runInNewContext } from "node:vm";
import { Ajv, type ErrorObject, MissingRefError, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { JsonSchema } from "../../protocol/run.ts";

type Draft = typeof Ajv | typeof Ajv2019 | typeof Ajv2020;

/** Says what is wrong with a value. Undefined if nothing is. */
export type Validator = (data: unknown) => string | undefined;

const MOST_FAULTS = 10;
/** A pattern can take for ever on some text, and the daemon would stand still with it. */
const CHECK_MS = 2000;
/** JSON Schema ignores keywords that it does not know. With no `loadSchema`, nothing is ever fetched. */
const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  ownProperties: true,
  logger: false,
  code: { regExp: Object.assign(toRegExp, { code: "toRegExp" }) },
};

/** Throws `bad_request`, with the cause, for a schema that cannot be used. */
export function compileSchema({ $schema, ...schema }: JsonSchema): Validator {
  if (schema.$async) throw unusable("`$async` is not part of JSON Schema. Take it out");
  const drafts = draftsFor($schema).map((Draft) => formats.default(new Draft(OPTIONS)));
  const ajv = drafts.find((draft) => draft.validateSchema(schema) === true);
  if (!ajv) throw unusable(`${describeFaults(drafts[0]?.errors?.slice(0, 1), "schema")}. Correct that`);
  let validate: ValidateFunction;
  try {
    validate = ajv.compile(schema);
  } catch (error) {
    if (!(error instanceof MissingRefError)) throw unusable(`${messageOf(error)}. Correct that`);
    throw unusable(
      `its $ref "${error.missingRef}" is not inside it, and nothing is fetched. Put that part under $defs`,
    );
  }
  return (data) => {
    try {
      const isValid: unknown = runInNewContext("check()", { check: () => validate(data) }, { timeout: CHECK_MS });
      return isValid === true ? undefined : describeFaults(validate.errors, "data");
    } catch {
      throw unusable(
        "checking the answer against it did not end. Simplify its patterns, or a $ref that leads to itself",
      );
    }
  };
}

/** A schema that names no draft is read by the newest in which it is valid. */
function draftsFor(uri: unknown): Draft[] {
  if (uri === undefined) return [Ajv2020, Ajv];
  const name = typeof uri === "string" ? /^https?:\/\/json-schema\.org\/(.*?)\/?schema#?$/.exec(uri)?.[1] : undefined;
  if (name === "") return [Ajv2020, Ajv];
  if (name === "draft/2020-12") return [Ajv2020];
  if (name === "draft/2019-09") return [Ajv2019];
  if (name === "draft-07" || name === "draft-06") return [Ajv];
  throw unusable(`its $schema is ${JSON.stringify(uri)}. Use draft 7, 2019-09 or 2020-12`);
}

/** Many patterns in use have an escape such as `\_`, which Unicode mode refuses. */
function toRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

function describeFaults(errors: ErrorObject[] | null | undefined, root: string): string {
  const faults = (errors ?? []).map(({ instancePath, message, params }) => {
    const detail: unknown =
      params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues ?? params.allowedValue;
    return `${root}${instancePath} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
  });
  const more = faults.length > MOST_FAULTS ? [`and ${faults.length - MOST_FAULTS} more`] : [];
  return [...faults.slice(0, MOST_FAULTS), ...more].join("; ");
}

function unusable(why: string): CodeTapError {
  return new CodeTapError("bad_request", `The schema cannot be used: ${why}.`);
}
