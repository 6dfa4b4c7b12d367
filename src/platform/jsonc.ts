import { applyEdits, modify, parse, printParseErrorCode } from "jsonc-parser";
import type { JSONPath, ParseError } from "jsonc-parser";
import { CodeTapError, messageOf } from "../protocol/errors.ts";
import { readText, rewriteText } from "./files.ts";

/** Reads JSON that may have comments and trailing commas. A missing or empty file is an empty object. */
export function readJsonc(path: string): unknown {
  return parseJsonc(path, readSource(path)) ?? {};
}

/** Sets one value (undefined removes it) and keeps comments and other keys. A broken file is left untouched. */
export function editJsonc(path: string, key: JSONPath, value: unknown): void {
  const text = readSource(path);
  const edited = editedJsonc(path, text, key, value);
  if (edited !== text) rewriteText(path, edited);
}

/** The text that `editJsonc` would write. `path` is for errors. */
export function editedJsonc(path: string, text: string, key: JSONPath, value: unknown): string {
  const base = parseJsonc(path, text) === undefined ? `${text}{}\n` : text;
  const formattingOptions = { insertSpaces: !/^\t/m.test(base), tabSize: /^( +)"/m.exec(base)?.[1]?.length ?? 2 };
  return applyEdits(base, modify(base, key, value, { formattingOptions }));
}

/** Removes one value, and each list or object that this leaves empty. */
export function removeJsonc(path: string, key: JSONPath): void {
  const valueAt = (place: JSONPath): unknown =>
    place.reduce<unknown>(
      (value, step) => (value && typeof value === "object" ? Reflect.get(value, step) : undefined),
      readJsonc(path),
    );
  if (key.length === 0 || valueAt(key) === undefined) return;
  const parent = key.slice(0, -1);
  if (parent.length > 0 && Object.keys(valueAt(parent) ?? {}).length === 1) removeJsonc(path, parent);
  else editJsonc(path, key, undefined);
}

function readSource(path: string): string {
  try {
    return readText(path) ?? "";
  } catch (error) {
    throw new CodeTapError("bad_config", `${path} cannot be read (${messageOf(error)}). Make it a file of yours.`);
  }
}

export function parseJsonc(path: string, text: string): unknown {
  const { value, fault } = tryJsonc(text);
  if (!fault) return value;
  throw new CodeTapError(
    "bad_config",
    `${path} is not valid JSON (line ${fault.line}: ${fault.cause}). Fix that line.`,
  );
}

export function tryJsonc(text: string): { value: unknown; fault?: { line: number; cause: string } } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return { value };
  const line = text.slice(0, first.offset).split(/\r\n?|\n/).length;
  return {
    value,
    fault: {
      line,
      cause: printParseErrorCode(first.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase(),
    },
  };
}
