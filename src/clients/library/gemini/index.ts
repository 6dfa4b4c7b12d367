// What `import … from "codetap/gemini"` gives. It is apart so that only its users wait for zod to load.
import { z } from "zod";
import { CodeTapError, messageOf, wrongArguments } from "../../../protocol/errors.ts";
import { describeIssue, isZod } from "../host-tools.ts";
import type { HostTool } from "../host-tools.ts";
import { toZod } from "./from-gemini.ts";
import type { GeminiDeclaration, JsonSchema } from "./schema.ts";
import { translateRoot } from "./to-gemini.ts";
import type { Translated } from "./to-gemini.ts";

export type { GeminiDeclaration, GeminiSchema } from "./schema.ts";

export interface GeminiFunction<Input> {
  declaration: GeminiDeclaration;
  /** Names every place that became a JSON string, if one did. */
  warning?: string;
  /** Restores and validates the `args` of a function call. What it throws can go to the model as it is. */
  parse: (args: unknown) => Input;
}

export interface GeminiOptions {
  /** Default: `process.emitWarning`, once for the same text. */
  onWarning?: (warning: string) => void;
}

const NAME = /^[A-Za-z_][\w.:-]{0,63}$/;
/** Holds the arguments of a tool whose schema is not an object with fixed keys. */
const WRAPPER = "input";
const emitted = new Set<string>();

/** A tool with a zod schema, as a function declaration of Gemini's API. */
export function toGeminiDeclaration<Input>(
  { name, description, schema }: Pick<HostTool<Input>, "name" | "description" | "schema">,
  { onWarning = emitOnce }: GeminiOptions = {},
): GeminiFunction<Input> {
  if (!NAME.test(name))
    throw unusable(name, "its name is not allowed", "Start with a letter, and use up to 64 letters, digits or _ . : -");
  const parameters = parametersOf(jsonSchemaOf(name, schema));
  const places = parameters?.fallbacks.join(", ");
  const warning =
    places && `Gemini's declarations cannot express ${places} of "${name}", so that is sent as a JSON string.`;
  if (warning) onWarning(warning);
  return {
    declaration: { name, description, ...(parameters && { parameters: parameters.schema }) },
    ...(warning && { warning }),
    parse(args) {
      const checked = schema["~standard"].validate(parameters ? parameters.restore(args ?? {}) : (args ?? {}));
      if (checked instanceof Promise) throw unusable(name, "its schema is asynchronous", "Check that in its handler.");
      if (checked.issues) throw wrongArguments(checked.issues.map(describeIssue).join("; "));
      return checked.value;
    },
  };
}

/** The way back. What had become a JSON string has its own schema again. */
export function fromGeminiDeclaration(
  declaration: Pick<GeminiDeclaration, "name"> & {
    description?: string;
    parameters?: object;
    parametersJsonSchema?: unknown;
  },
): { name: string; description: string; schema: z.ZodType } {
  const { name, description = "", parameters = { type: "OBJECT", properties: {} }, parametersJsonSchema } = declaration;
  try {
    const schema = parametersJsonSchema
      ? z.fromJSONSchema(parametersJsonSchema as JsonSchema)
      : toZod(parameters, "parameters");
    return { name, description, schema };
  } catch (error) {
    throw unusable(name, messageOf(error), "Fix its declaration.");
  }
}

function jsonSchemaOf(name: string, schema: object): JsonSchema {
  try {
    if (!isZod(schema)) throw new Error("it has no schema of zod 4");
    return z.toJSONSchema(schema, { io: "input" });
  } catch (error) {
    throw unusable(name, messageOf(error), "Give a schema of what JSON can hold, such as z.iso.datetime() for a date.");
  }
}

function parametersOf(json: JsonSchema): Translated | undefined {
  if (json.type === "object" && Object.keys(json.properties ?? {}).length === 0 && !json.additionalProperties)
    return undefined;
  const direct = translateRoot(json);
  if (direct.schema.type === "OBJECT") return direct;
  const { schema, fallbacks, restore } = translateRoot(json, WRAPPER);
  return {
    schema: { type: "OBJECT", properties: { [WRAPPER]: schema }, required: [WRAPPER] },
    fallbacks,
    restore: (args) => restore(Reflect.get(Object(args) as object, WRAPPER)),
  };
}

function emitOnce(warning: string): void {
  if (!emitted.has(warning)) process.emitWarning(warning, "CodeTapWarning");
  emitted.add(warning);
}

function unusable(name: string, cause: string, fix: string): CodeTapError {
  return new CodeTapError("bad_request", `The tool "${name}" cannot be translated (${cause}). ${fix}`);
}
