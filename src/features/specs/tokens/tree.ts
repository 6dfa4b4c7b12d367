// Nested groups of tokens, as the DTCG format and Tokens Studio have them. Studio's older files have no `$` signs.
import { isJson, showValue, textOf } from "./token-file.ts";
import type { Findings, Json, TokenTable, TokenValue } from "./token-file.ts";

export interface Token {
  type?: string;
  value: unknown;
  /** Values for other modes, from `$extensions.mode`. */
  modes?: Json;
  /** A change that Tokens Studio makes to a colour. */
  modifier?: Json;
}
export type Tokens = Map<string, Token>;
/** `loose` takes a `value` with no type as a token, and `bare` any leaf. */
export type Reading = "strict" | "loose" | "bare";

const ALIAS = /\{([^{}]+)\}/g;
const WHOLE_ALIAS = /^\{([^{}]+)\}$/;
const UNRESOLVED = Symbol("unresolved");

/** By dotted name, with what groups inherit through `$extends` and `$ref`. */
export function collectTokens(root: Json, reading: Reading, findings: Findings): Tokens {
  const nodeAt = (path: string[]): unknown => path.reduce(childOf, root);

  function collect(group: Json, path: string[], outerType: string | undefined, within: string[]): Tokens {
    const name = path.join(".");
    const found: Tokens = new Map();
    if (within.includes(name)) {
      findings.cycle(within.slice(within.indexOf(name)));
      return found;
    }
    const type = textOf(group.$type) ?? outerType;
    const basePath = pathOf(group.$extends) ?? pathOf(group.$ref);
    const base = basePath && nodeAt(basePath);
    if (basePath && !isJson(base)) findings.missing(name, basePath.join("."));
    if (basePath && isJson(base))
      for (const entry of collect(base, basePath, type, [...within, name])) found.set(...entry);
    const ownType = textOf(group.$type) ?? (isJson(base) ? textOf(base.$type) : undefined) ?? outerType;
    for (const [key, child] of Object.entries(group)) {
      if (key.startsWith("$") && key !== "$root") continue;
      const token = tokenOf(child, ownType);
      if (token) found.set(key, token);
      else if (isJson(child))
        for (const [rest, inner] of collect(child, [...path, key], ownType, [...within, name]))
          found.set(`${key}.${rest}`, inner);
    }
    for (let count = 0; count <= found.size; count++) findings.step();
    return found;
  }

  function tokenOf(node: unknown, groupType: string | undefined): Token | undefined {
    if (!isJson(node)) return reading === "bare" && node !== null ? { value: node } : undefined;
    const type = textOf(node.$type) ?? textOf(node.type) ?? groupType;
    const extensions = isJson(node.$extensions) ? node.$extensions : {};
    const [modes, modifier] = [extensions.mode ?? extensions.modes, childOf(extensions["studio.tokens"], "modify")];
    const rest = { type, ...(isJson(modes) && { modes }), ...(isJson(modifier) && { modifier }) };
    if ("$value" in node) return { ...rest, value: node.$value };
    const target = pathOf(node.$ref);
    if (
      target &&
      (target.includes("$value") || childOf(nodeAt(target), "$value") !== undefined || !isJson(nodeAt(target)))
    )
      return { ...rest, value: { $ref: node.$ref } };
    const isGroup = isJson(node.value) && ("$value" in node.value || ("value" in node.value && "type" in node.value));
    const isOlder = "value" in node && !isGroup && (typeof node.type === "string" || reading !== "strict");
    return isOlder ? { ...rest, value: node.value } : undefined;
  }

  return collect(root, [], undefined, []);
}

/** One table, whose columns are these views of the tokens. `names` are the tokens that a column shows. */
export function tableOf(
  columns: { mode: string; tokens: Tokens; names: Iterable<string> }[],
  findings: Findings,
  title?: string,
): TokenTable {
  const views = columns.map(({ mode, tokens, names }) => ({
    shown: new Set(names),
    resolver: new Resolver(tokens, mode, findings),
  }));
  const rows = [...new Set(views.flatMap(({ shown }) => [...shown]))].map((name) => {
    const cells = views.map(({ shown, resolver }) => (shown.has(name) ? resolver.cell(name) : undefined));
    return {
      name,
      type: cells.find((cell) => cell?.type)?.type,
      values: cells.map((cell) => cell && { value: cell.value, alias: cell.alias }),
    };
  });
  return { title, modes: columns.map(({ mode }) => mode), rows };
}

class Resolver {
  readonly #tokens: Tokens;
  readonly #mode: string;
  readonly #findings: Findings;
  readonly #known = new Map<string, unknown>();
  readonly #trail: string[] = [];

  constructor(tokens: Tokens, mode: string, findings: Findings) {
    this.#tokens = tokens;
    this.#mode = mode;
    this.#findings = findings;
  }

  cell(name: string): TokenValue & { type?: string } {
    const [value, token] = [this.#valueOf(name), this.#tokens.get(name)];
    const alias = this.#aliasOf(name);
    if (value === UNRESOLVED) return { alias, type: token?.type };
    return { value: showValue(value), alias, type: this.#typeOf(name) };
  }

  #own(name: string): unknown {
    const token = this.#tokens.get(name);
    return childOf(token?.modes, this.#mode) ?? token?.value;
  }

  #aliasOf(name: string): string | undefined {
    const own = this.#own(name);
    return pathOf(isJson(own) ? own.$ref : WHOLE_ALIAS.exec(textOf(own) ?? "")?.[0])
      ?.filter((key) => key !== "$value")
      .join(".");
  }

  /** An alias with no type has that of its target. */
  #typeOf(name: string | undefined): string | undefined {
    return name === undefined ? undefined : (this.#tokens.get(name)?.type ?? this.#typeOf(this.#aliasOf(name)));
  }

  #valueOf(name: string): unknown {
    if (this.#known.has(name)) return this.#known.get(name);
    if (this.#trail.includes(name)) {
      this.#findings.cycle(this.#trail.slice(this.#trail.indexOf(name)));
      return UNRESOLVED;
    }
    this.#trail.push(name);
    let value = this.#resolve(this.#own(name));
    const modifier = this.#tokens.get(name)?.modifier;
    const amount = modifier && this.#resolve(modifier.value);
    if (modifier && value !== UNRESOLVED)
      value = amount === UNRESOLVED ? amount : `${showValue(modifier.type)}(${showValue(value)}, ${showValue(amount)})`;
    this.#trail.pop();
    this.#known.set(name, value);
    return value;
  }

  #resolve(value: unknown): unknown {
    this.#findings.step();
    const path = pathOf(isJson(value) ? value.$ref : WHOLE_ALIAS.exec(textOf(value) ?? "")?.[0]);
    if (path) return this.#follow(path);
    if (typeof value === "string") {
      const parts = value.split(ALIAS).map((part, index) => (index % 2 === 1 ? this.#follow(part.split(".")) : part));
      return parts.includes(UNRESOLVED) ? UNRESOLVED : showValue(parts.map(showValue).join(""));
    }
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).map(([key, part]) => [key, this.#resolve(part)] as const);
    if (entries.some(([, part]) => part === UNRESOLVED)) return UNRESOLVED;
    return Array.isArray(value) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
  }

  /** The path may go on into the token's value. */
  #follow(path: string[]): unknown {
    for (let length = path.length; length > 0; length--) {
      const name = path.slice(0, length).join(".");
      if (!this.#tokens.has(name)) continue;
      const whole = this.#valueOf(name);
      if (whole === UNRESOLVED) return whole;
      const rest = path.slice(length);
      const part = rest.slice(rest[0] === "$value" ? 1 : 0).reduce(childOf, whole);
      if (part !== undefined) return part;
      if (rest.join() === "value") return whole;
    }
    this.#findings.missing(this.#trail.at(-1) ?? "", path.join("."));
    return UNRESOLVED;
  }
}

/** Of `{group.token}`, or of a JSON Pointer such as `#/group/token`. */
function pathOf(reference: unknown): string[] | undefined {
  const text = textOf(reference) ?? "";
  if (!text.startsWith("#/")) return WHOLE_ALIAS.exec(text)?.[1]?.trim().split(".");
  return text
    .slice(2)
    .split("/")
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~").replaceAll("%20", " "));
}

function childOf(node: unknown, key: string): unknown {
  return typeof node === "object" && node !== null && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined;
}
