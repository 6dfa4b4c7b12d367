import { lstatSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Addresses } from "../../../src/daemon/access/addresses.ts";
import { loadConfig, saveHost, savePublicUrl } from "../../../src/platform/config.ts";
import { findHome, type Home } from "../../../src/platform/home.ts";
import { scratchFolder } from "../scratch.ts";

const TEXT = '{\n  "port": 4000,\n  "env": { "NAME": "é // kept" }\n}\n';

function homeWith(content?: string | Buffer): Home {
  const home = findHome({ CODETAP_HOME: scratchFolder() });
  if (content !== undefined) writeFileSync(home.config, content);
  return home;
}

test.each([
  ["with a BOM", `\ufeff${TEXT}`],
  ["with CRLF", TEXT.replaceAll("\n", "\r\n")],
  ["as UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["with comments and a last comma", `// Mine\n${TEXT.replace("4000", "/* not 3456 */ 4000").replace(" }", ", }")}`],
])("reads and edits a config saved %s", (_, content) => {
  const home = homeWith(content);
  saveHost(home, "::1");
  expect(loadConfig(home, {})).toMatchObject({ host: "::1", port: 4000, env: { NAME: "é // kept" } });
});

test("an edit keeps a byte order mark, and refuses a config whose bytes it would destroy", () => {
  const marked = homeWith(`\ufeff${TEXT}`);
  saveHost(marked, "::1");
  expect(readFileSync(marked.config, "utf8")).toMatch(/^\ufeff\{/);
  const bytes = Buffer.from(TEXT, "latin1");
  const home = homeWith(bytes);
  expect(() => saveHost(home, "::1")).toThrow(/config\.json: .*Save it as UTF-8/);
  expect(readFileSync(home.config)).toEqual(bytes);
});

test.each([undefined, "", "// Nothing yet"])("a config of %j has the defaults, and can be edited", (content) => {
  const home = homeWith(content);
  expect(loadConfig(home, {})).toEqual({
    port: 3456,
    allowedHosts: [],
    previews: [],
    env: {},
    adapters: {},
    accounts: {},
    projects: {},
    keepAwake: true,
    keepBackupsDays: 90,
    checkpoints: { enabled: true, keepDays: 30, largestFileMb: 10 },
    tasks: { limit: 4, returns: 2, fixes: 3, checkSeconds: 600, quietSeconds: 600, depth: 2, fanOut: 8 },
  });
  saveHost(home, "::1");
  expect(loadConfig(home, {}).host).toBe("::1");
  expect(readFileSync(home.config, "utf8")).toContain(content ?? "");
});

test.each([
  ['{"prot": 1}', 'Unrecognized key: "prot"'],
  ['{"port": "4000"}', "port: Invalid input: expected number"],
  ['{"host": "lan"}', "host: must be an IP address"],
  ['{"adapters": {"claude": {"enable": false}}}', 'adapters.claude: Unrecognized key: "enable"'],
  ["[]", "top level: Invalid input: expected object"],
  ["{\n'port': 1}", "not valid JSON (line 2"],
])("names the mistake in %s", (text, message) => {
  expect(() => loadConfig(homeWith(text), {})).toThrow(message);
});

test("names a config that cannot be read", () => {
  const home = homeWith();
  mkdirSync(home.config);
  expect(() => loadConfig(home, {})).toThrow("config.json cannot be read");
});

test("CODETAP_PORT goes over the config's port", () => {
  expect(loadConfig(homeWith(TEXT), { CODETAP_PORT: "5000" }).port).toBe(5000);
  expect(() => loadConfig(homeWith(), { CODETAP_PORT: "70000" })).toThrow("up to 65535");
});

test("a config that is a symlink stays one", () => {
  const [real, linked] = [homeWith(TEXT), homeWith()];
  symlinkSync(real.config, linked.config);
  saveHost(linked, "::1");
  expect(lstatSync(linked.config).isSymbolicLink()).toBe(true);
  expect(loadConfig(real, {}).host).toBe("::1");
});

test("a replaced public URL is still ours, behind a proxy that rewrites Host too", () => {
  const home = homeWith();
  for (const url of ["https://old.example:8443", "https://new.example", undefined]) savePublicUrl(home, url);
  const addresses = new Addresses(loadConfig(home, {}));
  const origins = ["https://old.example:8443", "https://new.example", "https://old.example"];
  expect(origins.map((origin) => addresses.isOurOrigin(origin, "127.0.0.1:3456"))).toEqual([true, true, false]);
  expect(addresses.isOurHost("old.example")).toBe(true);
});
