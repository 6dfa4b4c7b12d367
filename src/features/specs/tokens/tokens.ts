import { tryJsonc } from "../../../platform/jsonc.ts";
import { readFigma } from "./figma.ts";
import { readStudio } from "./studio.ts";
import { Findings, isJson } from "./token-file.ts";
import type { Json, TokenFile } from "./token-file.ts";
import { collectTokens, tableOf } from "./tree.ts";
import type { Reading } from "./tree.ts";

/** Undefined for JSON that holds no tokens. In a file whose name says that it does, plain values count too. */
export function readTokens(text: string, isNamedTokens: boolean): TokenFile | undefined {
  const { value: json, fault } = tryJsonc(text);
  if (fault) throw new Error(`it is not valid JSON at line ${fault.line}`);
  const file = Array.isArray(json) ? { collections: json } : json;
  if (!isJson(file)) return undefined;
  const readings: Reading[] = isNamedTokens ? ["strict", "loose", "bare"] : ["strict"];
  const figma = readFigma(file);
  if (figma || file !== json) return figma;
  for (const reading of readings) {
    const found = readNested(file, reading, /"\$value"/.test(text));
    if (countOf(found) > 0) return found;
  }
  if (isNamedTokens) throw new Error("it holds no design tokens");
  return undefined;
}

function readNested(file: Json, reading: Reading, hasSigns: boolean): TokenFile {
  if ("$themes" in file || "$metadata" in file) return readStudio(file, reading);
  const findings = new Findings();
  const tokens = collectTokens(file, reading, findings);
  const modes = new Set([...tokens.values()].flatMap((token) => Object.keys(token.modes ?? {})));
  const columns = ["Default", ...modes].map((mode) => ({ mode, tokens, names: tokens.keys() }));
  const format = hasSigns ? "W3C DTCG" : reading === "strict" ? "Tokens Studio" : "plain JSON";
  const whole = { format, tables: [tableOf(columns, findings)], problems: [...findings.problems] };
  if (whole.problems.length === 0) return whole;
  // Studio can export its sets with nothing to say that they are sets, but then only that reading finds the aliases.
  const asSets = readStudio(file, reading);
  return countOf(asSets) === countOf(whole) && asSets.problems.length < whole.problems.length ? asSets : whole;
}

function countOf({ tables }: TokenFile): number {
  return tables.reduce((sum, { rows }) => sum + rows.length, 0);
}
