import { quoted } from "../markdown.ts";

export interface TokenFile {
  format: string;
  tables: TokenTable[];
  /** Cycles and aliases that lead nowhere, as Markdown. */
  problems: string[];
}

/** Tokens that have the same modes. */
export interface TokenTable {
  title?: string;
  modes: string[];
  /** `values` has one entry for each mode, and none where the token is not in that mode. */
  rows: { name: string; type?: string; values: (TokenValue | undefined)[] }[];
}

export interface TokenValue {
  /** Missing if an alias could not be followed. */
  value?: string;
  /** The token that it is an alias of. */
  alias?: string;
}

export type Json = Record<string, unknown>;

/** A few lines of aliases can stand for more than any memory holds. */
const MOST_STEPS = 500_000;
const LONGEST_VALUE = 1000;

/** What goes wrong while one file's aliases are followed. */
export class Findings {
  readonly problems = new Set<string>();
  #steps = 0;

  step(): void {
    if (++this.#steps > MOST_STEPS) throw new Error("it has more tokens and aliases than a spec can hold");
  }

  /** Named from its first token in the alphabet, so that it is reported once wherever it was entered. */
  cycle(names: string[]): void {
    const first = names.indexOf(names.toSorted()[0] ?? "");
    const ring = [...names.slice(first), ...names.slice(0, first + 1)];
    this.problems.add(`These aliases form a cycle: ${ring.map(quoted).join(" → ")}.`);
  }

  missing(from: string, to: string): void {
    this.problems.add(`${quoted(from)} refers to ${quoted(to)}, which is not in the file.`);
  }
}

export function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** As near to CSS as the value allows. */
export function showValue(value: unknown): string {
  let room = LONGEST_VALUE;
  const show = (part: unknown, depth: number): string => {
    if (room-- < 0) return "";
    const nested = (text: string): string => (depth > 0 ? `(${text})` : text);
    if (Array.isArray(part)) return nested(part.map((item) => show(item, depth + 1)).join(", "));
    if (!isJson(part))
      return typeof part === "number" ? String(Number(part.toFixed(4))) : String(part).slice(0, LONGEST_VALUE);
    if (typeof part.unit === "string" && "value" in part) return show(part.value, depth) + part.unit;
    return (
      showColour(part) ??
      nested(
        Object.entries(part)
          .map(([key, item]) => `${key}: ${show(item, depth + 1)}`)
          .join("; "),
      )
    );
  };
  return show(value, 0).slice(0, LONGEST_VALUE);
}

/** Figma's has `r`, `g`, `b` and `a`; the DTCG's has a colour space and components. */
function showColour({ r, g, b, a, colorSpace, components, alpha = a ?? 1, hex }: Json): string | undefined {
  const parts: unknown[] = Array.isArray(components) ? components : [r, g, b];
  if (typeof alpha !== "number" || parts.length !== 3) return undefined;
  const byte = (part: number): string =>
    Math.round(Math.min(1, Math.max(0, part)) * 255)
      .toString(16)
      .padStart(2, "0");
  const opacity = alpha < 1 ? byte(alpha) : "";
  if (colorSpace === "srgb" && typeof hex === "string") return hex.slice(0, 7) + opacity;
  if ((colorSpace ?? "srgb") === "srgb" && parts.every((part) => typeof part === "number"))
    return `#${parts.map(byte).join("")}${opacity}`;
  if (typeof colorSpace !== "string" || parts.some((part) => typeof part === "object")) return undefined;
  const inner = parts.map(showValue).join(" ") + (alpha < 1 ? ` / ${alpha}` : "");
  return /^(hsl|hwb|(ok)?l(ab|ch))$/.test(colorSpace) ? `${colorSpace}(${inner})` : `color(${colorSpace} ${inner})`;
}
