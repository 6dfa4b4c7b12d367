import type { core } from "zod";
import { CodeTapError, messageOf, wrongArguments } from "../../protocol/errors.ts";
import type { ToolInfo, ToolReply } from "../../protocol/tools.ts";

type Issue = { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined };
type Checked<Input> = { value: Input; issues?: undefined } | { issues: readonly Issue[] };

/** A zod 4 object schema, from any copy of zod. This is the part of Standard Schema that we use. */
export interface ToolSchema<Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Checked<Input> | Promise<Checked<Input>>;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => Record<string, unknown> };
  };
}

export interface ToolContext {
  /** Fires when the agent no longer waits for the result. */
  signal: AbortSignal;
}

/** A tool whose handler runs in your program. The agent calls it with no approval. */
export interface HostTool<Input = unknown> {
  /** Up to 48 letters, digits and underscores. */
  name: string;
  description: string;
  schema: ToolSchema<Input>;
  /** It changes nothing, so an agent may call it beside other tools. */
  readOnly?: boolean;
  /** Text goes to the model as it is, anything else as JSON. What it throws goes there as a tool error. */
  handler(input: Input, context: ToolContext): unknown;
}

/** Gives `handler` the type of `schema`. */
export function tool<Input>(definition: HostTool<Input>): HostTool<Input> {
  return definition;
}

export async function describeTool({ name, description, schema, readOnly }: HostTool): Promise<ToolInfo> {
  try {
    const { $schema: _, ...inputSchema } = await toJsonSchema(schema);
    if (inputSchema.type !== "object") throw new Error("it does not describe an object");
    return { name, description, readOnly, inputSchema: { ...inputSchema, type: "object" } };
  } catch (error) {
    throw new CodeTapError(
      "bad_request",
      `The schema of the tool "${name}" cannot be used (${messageOf(error)}). Give a z.object({…}) of zod 4 that JSON can express.`,
    );
  }
}

/** Never rejects: whatever goes wrong is the model's to hear. */
export async function callTool(hostTool: HostTool, input: unknown, signal: AbortSignal): Promise<ToolReply> {
  try {
    const checked = await hostTool.schema["~standard"].validate(input);
    if (checked.issues) throw wrongArguments(checked.issues.map(describeIssue).join("; "));
    const value = await hostTool.handler(checked.value, { signal });
    return { text: (typeof value === "string" ? value : JSON.stringify(value)) || "Done." };
  } catch (error) {
    return { text: messageOf(error) || "The tool failed.", isError: true };
  }
}

export async function toJsonSchema(schema: ToolSchema<unknown>): Promise<Record<string, unknown>> {
  const own = schema["~standard"]?.jsonSchema;
  if (own) return own.input({ target: "draft-2020-12" });
  if (!isZod(schema)) throw new Error("it is not a schema of zod 4");
  // zod/mini and zod before 4.2 cannot convert themselves.
  return (await import("./zod-json-schema.ts")).toJSONSchema(schema, { io: "input" });
}

export function isZod(schema: object): schema is core.$ZodType {
  return "_zod" in schema;
}

export function describeIssue({ message, path = [] }: Issue): string {
  const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}
