// A key in OpenCode's config wins over both the environment and a sign-in, and all accounts share that config. So under a
// named account, the plugin takes out each key that is not the account's own.
import fs from "node:fs";
import type { AccountSources } from "./exchange.ts";

interface Fields {
  [name: string]: unknown;
}

const CREDENTIAL =
  /^(apiKey|(auth|bearer|session)Token|accessKeyId|secretAccessKey|authorization|(x-(goog-)?)?api-key)$/i;

/** `providers` is that part of the merged config, in which variables and files have been filled in. */
export function dropForeignKeys(providers: unknown, { variables, files }: AccountSources): void {
  const own = [
    ...variables.map((name) => process.env[name] ?? ""),
    ...files.filter((path) => fs.existsSync(path)).map((path) => fs.readFileSync(path, "utf8")),
  ];
  const isOwn = (value: string): boolean => {
    const key = value.replace(/^(Bearer|Basic) */i, "");
    return key !== "" && own.some((text) => text.includes(key));
  };
  const visit = (fields: unknown): void => {
    if (!isFields(fields)) return;
    for (const [name, value] of Object.entries(fields)) {
      if (typeof value === "string" && CREDENTIAL.test(name) && !isOwn(value)) delete fields[name];
      else visit(value);
    }
  };
  visit(providers);
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}
