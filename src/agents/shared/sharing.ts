// How an account's new home gets the user's settings, instructions and skills, and none of their credentials.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { listFolder, parseJson, readText, writeAtomic, writeIfChanged } from "../../platform/files.ts";
import { readJsonc } from "../../platform/jsonc.ts";
import { sha256 } from "../../platform/secrets.ts";
import { isRecord } from "../conversation/lenient.ts";
import { MCP_SERVER } from "./mcp-script.ts";

type Tree = Record<string, unknown>;

/** A word for a secret, a password or a query in a URL, or a long run of letters and digits. */
const MAY_BE_SECRET = /key|token|secret|passw|auth|:\/\/[^/"]*@|\?|(?=[a-z_-]*\d)[\w-]{24}/i;

/** Links the entries of `from` whose names match into `into`. An entry that is there already stays. */
export function linkEntries(from: string, into: string, names: RegExp): void {
  fs.mkdirSync(into, { recursive: true, mode: 0o700 });
  for (const name of listFolder(from).filter((one) => names.test(one)))
    if (!fs.lstatSync(join(into, name), { throwIfNoEntry: false })) fs.symlinkSync(join(from, name), join(into, name));
}

/**
 * Copies settings into a JSON file that cannot be a link, since it also holds the sign-in. A value is copied only when
 * it has changed in `wanted`, so the user's change inside the account stays until then.
 */
export function followSettings(path: string, wanted: Tree): void {
  const notesPath = join(dirname(path), ".codetap-followed.json");
  const [read, noted] = [readJsonc(path), parseJson(readText(notesPath))];
  const [own, before] = [isRecord(read) ? read : {}, isRecord(noted) ? noted : {}];
  const text = JSON.stringify(own);
  const leaves = leavesOf(wanted).map(([keys, value]) => ({ keys, value, digest: sha256(JSON.stringify(value)) }));
  const now = Object.fromEntries(leaves.map(({ keys, digest }) => [JSON.stringify(keys), digest]));
  for (const place of Object.keys(before)) if (!(place in now)) put(own, JSON.parse(place) as string[], undefined);
  for (const { keys, value, digest } of leaves) put(own, keys, value, before[JSON.stringify(keys)] === digest);
  if (JSON.stringify(own) !== text) writeAtomic(path, `${JSON.stringify(own, null, 2)}\n`);
  writeIfChanged(notesPath, JSON.stringify(now));
}

/** The user's MCP servers, less those whose entry may hold a credential. A reference to a variable holds none. */
export function serversWithoutSecrets(servers: unknown): Tree {
  const isHarmless = ([name, server]: [string, unknown]): boolean => {
    if (name === MCP_SERVER || !isRecord(server)) return false;
    const { env, headers, ...rest } = server;
    const values = [env, headers].flatMap((table) => (isRecord(table) ? Object.values(table) : []));
    const areReferences = values.every((value) => /^(Bearer )?\$(\w+|\{\w+\})$/.test(String(value)));
    return areReferences && !MAY_BE_SECRET.test(JSON.stringify(rest));
  };
  return Object.fromEntries(Object.entries(isRecord(servers) ? servers : {}).filter(isHarmless));
}

function leavesOf(tree: Tree): [keys: string[], value: unknown][] {
  return Object.entries(tree).flatMap(([key, value]): [string[], unknown][] => {
    if (value === undefined || key === "__proto__") return [];
    return isRecord(value) ? leavesOf(value).map(([keys, leaf]) => [[key, ...keys], leaf]) : [[[key], value]];
  });
}

/** Undefined removes a value, and each object that this leaves empty. */
function put(tree: Tree, [key = "", ...rest]: string[], value: unknown, keepsOwn = false): void {
  const old = Object.hasOwn(tree, key) ? tree[key] : undefined;
  let next = keepsOwn ? (old ?? value) : value;
  if (rest.length > 0) {
    const branch = isRecord(old) ? old : {};
    put(branch, rest, value, keepsOwn);
    next = Object.keys(branch).length > 0 ? branch : undefined;
  }
  if (next === undefined) delete tree[key];
  else tree[key] = next;
}
