import type { core } from "zod";

export type JsonSchema = core.JSONSchema.JSONSchema;

/** The Gemini API's `Schema`, a subset of OpenAPI 3.0. Its 64-bit counts are strings in JSON. */
export interface GeminiSchema {
  type?: "STRING" | "NUMBER" | "INTEGER" | "BOOLEAN" | "ARRAY" | "OBJECT" | "NULL";
  title?: string;
  description?: string;
  nullable?: boolean;
  default?: unknown;
  anyOf?: GeminiSchema[];
  format?: string;
  enum?: string[];
  pattern?: string;
  minLength?: string;
  maxLength?: string;
  minimum?: number;
  maximum?: number;
  items?: GeminiSchema;
  minItems?: string;
  maxItems?: string;
  properties?: Record<string, GeminiSchema>;
  required?: string[];
}

/** One entry of a tool's `functionDeclarations`. */
export interface GeminiDeclaration {
  name: string;
  description: string;
  /** Missing for a function that takes nothing. */
  parameters?: GeminiSchema;
}

export const COUNTS = ["minLength", "maxLength", "minItems", "maxItems"] as const;

/** What the format has no field for goes on the last line of a description, where the model and the way back read it. */
const LEADS = {
  json: "A string of JSON that fits this JSON Schema: ",
  rules: "It must also fit this JSON Schema: ",
};
type Notes = Partial<Record<keyof typeof LEADS, JsonSchema>>;

export function withNote(description: string | undefined, kind: keyof typeof LEADS, schema: object): string {
  return `${description === undefined ? "" : `${description}\n`}${LEADS[kind]}${JSON.stringify(schema)}`;
}

export function splitNote(description: string | undefined): Notes & { description?: string } {
  const start = (description?.lastIndexOf("\n") ?? -1) + 1;
  const [kind, lead] = Object.entries(LEADS).find(([, text]) => description?.startsWith(text, start)) ?? [];
  if (description === undefined || !kind || !lead) return { description };
  try {
    const schema: unknown = JSON.parse(description.slice(start + lead.length));
    return { [kind]: schema, description: start > 0 ? description.slice(0, start - 1) : undefined };
  } catch {
    return { description };
  }
}

export function withoutUndefined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}
