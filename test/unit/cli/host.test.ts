// The order of steps that a refusal can come between. The daemon and Tailscale are stood in for.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { localApi } from "../../../src/clients/api/local.ts";
import { certCommand } from "../../../src/clients/cli/commands/cert.ts";
import { connect, stopDaemon } from "../../../src/clients/cli/daemon-control.ts";
import { renderReach, settleAddress, warnOfStrayServe } from "../../../src/clients/cli/host.ts";
import { loadConfig, savePublicUrl } from "../../../src/platform/config.ts";
import { definedEnv, findHome } from "../../../src/platform/home.ts";
import { makeCertificate } from "../../../src/platform/certificates/authority.ts";
import { keepServing } from "../../../src/platform/tailscale/serve.ts";
import { BUILD } from "../../../src/protocol/build.ts";
import { scratchFolder } from "../scratch.ts";

vi.mock("../../../src/clients/cli/daemon-control.ts");
vi.mock("../../../src/clients/api/local.ts");

const NAME = "desk.tail1234.ts.net";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  vi.resetAllMocks();
});

function setUp() {
  const folder = scratchFolder();
  const env = { HOME: folder, PATH: folder, CODETAP_HOME: join(folder, "own"), CODETAP_LAUNCH: "", CODETAP_PORT: "" };
  for (const name of Object.keys(process.env)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  symlinkSync(process.execPath, join(folder, "node"));
  symlinkSync(join(import.meta.dirname, "../../support/tailscale.mjs"), join(folder, "tailscale"));
  const state = join(folder, "tailscale.json");
  const status = { BackendState: "Running", Self: { DNSName: `${NAME}.` }, CertDomains: [NAME] };
  writeFileSync(state, JSON.stringify({ status, serve: {}, calls: [] }));
  const home = findHome(env);
  const daemon = async () => ({ build: BUILD, host: "127.0.0.1", port: 3456, publicUrl: loadConfig(home).publicUrl });
  vi.mocked(localApi).mockReturnValue({ health: async () => ({}), daemon } as never);
  vi.mocked(connect).mockResolvedValue({ daemon: async () => ({ port: loadConfig(home).port }) } as never);
  return { home, served: () => readFileSync(state, "utf8").includes("--https"), state };
}

test("Tailscale serves nothing until the daemon holds the port", async () => {
  const { home, served } = setUp();
  vi.mocked(connect).mockRejectedValue(new Error("The port is taken"));
  await expect(settleAddress(home, { tailscale: true })).rejects.toThrow("taken");
  expect([served(), existsSync(home.config)]).toEqual([false, false]);
});

test("after a change of port the daemon moves first, and a lasting Serve setting left behind is named", async () => {
  const { home, state } = setUp();
  const said = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const Web = { [`${NAME}:443`]: { Handlers: { "/": { Proxy: "http://127.0.0.1:3456" } } } };
  const serve = { TCP: { 443: { HTTPS: true } }, Web };
  writeFileSync(state, JSON.stringify({ ...JSON.parse(readFileSync(state, "utf8")), serve }));
  savePublicUrl(home, `https://${NAME}`);
  await warnOfStrayServe(loadConfig(home));
  expect(said.mock.calls).toEqual([]);

  vi.stubEnv("CODETAP_PORT", "4000");
  vi.mocked(stopDaemon).mockImplementationOnce(
    async () => (expect(readFileSync(state, "utf8")).not.toContain("--https"), true),
  );
  await settleAddress(home, { tailscale: true });
  expect(stopDaemon).toHaveBeenCalledTimes(2);
  expect(loadConfig(home)).toMatchObject({ publicUrl: `https://${NAME}:8443`, tailscale: true });
  expect(said.mock.calls.join().replace(/\s+/g, " ")).toMatch(/127.0.0.1:3456.*serve --https=443 off/);
});

/** What the daemon does once it listens. */
function serveAsDaemon(url: string, trouble: (text?: string) => void): void {
  const stop = new AbortController();
  const served = keepServing(definedEnv(process.env), { url, target: "http://127.0.0.1:3456" }, stop.signal, trouble);
  onTestFinished(() => (stop.abort(), served));
}

test("`--tailscale` keeps the address of a daemon that was stopped, although a lower port is free", async () => {
  const { home } = setUp();
  const [url, trouble] = [`https://${NAME}:8443`, vi.fn<(text?: string) => void>()];
  savePublicUrl(home, url, true);
  vi.mocked(connect).mockImplementation(async () => {
    serveAsDaemon(url, trouble);
    return { daemon: async () => ({ port: 3456 }) } as never;
  });
  await settleAddress(home, { tailscale: true });
  expect([loadConfig(home).publicUrl, trouble.mock.calls.flat()]).toEqual([url, []]);
});

test("the daemon does not serve an address that Funnel has since opened to the internet", async () => {
  const { state, served } = setUp();
  const serve = { AllowFunnel: { [`${NAME}:443`]: true } };
  writeFileSync(state, JSON.stringify({ ...JSON.parse(readFileSync(state, "utf8")), serve }));
  const said = await new Promise((resolve) => serveAsDaemon(`https://${NAME}`, resolve));
  expect([said, served()]).toEqual([expect.stringContaining("another setting"), false]);
});

test("a refused `codetap cert` remembers no host", async () => {
  const { home } = setUp();
  const { cert, key } = await makeCertificate(["dev.example"]);
  mkdirSync(home.root);
  writeFileSync(home.certificate, cert);
  writeFileSync(home.certificateKey, key);
  const program = new Command();
  certCommand(program);
  await expect(program.parseAsync(["cert", "--host", "0.0.0.0"], { from: "user" })).rejects.toThrow("is your own");
  expect(existsSync(home.config)).toBe(false);
});

test.each([
  { host: "0.0.0.0", url: "https://127.0.0.1:3456", isCutOff: true },
  { host: "0.0.0.0", url: "https://192.168.1.5:3456", isCutOff: false },
  { host: "127.0.0.1", url: "http://127.0.0.1:3456", isCutOff: false },
])("a computer on no network is said to be out of a phone's reach: $host at $url", ({ isCutOff, ...daemon }) => {
  expect(/no address on a local network/.test(renderReach(daemon as never))).toBe(isCutOff);
});
