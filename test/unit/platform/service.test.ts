import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { lastFailure } from "../../../src/clients/api/start-service.ts";
import { findHome } from "../../../src/platform/home.ts";
import { openLog } from "../../../src/platform/log.ts";
import { findExecutable } from "../../../src/platform/programs.ts";
import {
  readServiceEnv,
  serviceFiles,
  servicesOf,
  writeServiceEnv,
  writeStartScript,
} from "../../../src/platform/service/service.ts";
import { Tmux } from "../../../src/platform/tmux/tmux.ts";
import { scratchFolder } from "../scratch.ts";

const ODD = `/home/it's "100%z" $HOME <&> \\n/.codetap`;
const [launchd, systemd] = servicesOf(findHome({ CODETAP_HOME: ODD }), { HOME: "/home/user" });
const { script } = serviceFiles(findHome({ CODETAP_HOME: ODD }));

/** Each reads a file, and talks to no manager. `--user` would need a session of its own. */
const CHECKERS = [
  { service: systemd!, name: "systemd-analyze", args: ["verify", "--man=no"] },
  { service: launchd!, name: "plutil", args: ["-lint", "-s"] },
];

test.for(CHECKERS)("$name passes the file, and would fail a wrong one", ({ service, name, args }, { skip }) => {
  skip(!findExecutable(name, process.env.PATH), `${name} is not installed`);
  const [folder, file] = [scratchFolder(), basename(service.file)];
  // systemd also remarks on the machine's own units.
  const remarksOn = (text: string): string[] => {
    fs.writeFileSync(join(folder, file), text);
    const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, encoding: "utf8" } as const;
    const { stdout, stderr } = spawnSync(name, [...args, `./${file}`], options);
    return `${stdout}${stderr}`.split("\n").filter((line) => line.includes(file));
  };
  const text = service.definition(script);
  expect(remarksOn(text)).toEqual([]);
  expect(remarksOn(text.replace(/%%|&amp;/g, (pair) => pair[0]!).replace("=process", "=x"))).not.toEqual([]);
});

test("the script falls back on the programs on its PATH, and leaves word when none runs", () => {
  const bin = scratchFolder();
  const home = findHome({ CODETAP_HOME: join(bin, `it's $HOME`) });
  const [node, cli] = [join(bin, "own-node"), join(bin, "cli")];
  const program = (name: string, body = `echo ${name} "$@"`): void =>
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const run = () => spawnSync("/bin/sh", [serviceFiles(home).script], { env: {}, encoding: "utf8" });
  for (const name of ["own-node", "cli", "node", "codetap"]) program(name);
  fs.mkdirSync(home.root);
  writeServiceEnv(home, { PATH: bin });
  writeStartScript(home, { node, cli });
  expect(run().stdout).toBe(`own-node ${cli} serve --service\n`);
  fs.rmSync(node);
  expect(run().stdout).toBe(`node ${cli} serve --service\n`);
  fs.rmSync(cli);
  expect(run().stdout).toBe("codetap serve --service\n");
  expect(lastFailure(home)).toBeUndefined();

  program("codetap", 'echo "Node is too old" >&2; exit 1');
  expect([run().status, lastFailure(home)?.error]).toEqual([1, expect.stringContaining("(Node is too old)")]);
  fs.rmSync(join(bin, "codetap"));
  expect([run().status, lastFailure(home)?.error]).toEqual([1, expect.stringMatching(/codetap.*not found.*install/)]);
});

test("the stored variables read back as they were", () => {
  const home = findHome({ CODETAP_HOME: scratchFolder() });
  const env = { PLAIN: "a", EMPTY: "", ODD: `it's "$x" \\ \nexport OTHER='b'\n` };
  writeServiceEnv(home, env);
  expect(readServiceEnv(home)).toEqual(env);
});

test("tmux cannot reach the user's systemd, which would end the agents with the service", async () => {
  const folder = scratchFolder();
  const env = { PATH: process.env.PATH!, HOME: folder };
  const session = { XDG_RUNTIME_DIR: folder, DBUS_SESSION_BUS_ADDRESS: `unix:path=${folder}/bus` };
  const tmux = await Tmux.find({ ...findHome({ CODETAP_HOME: folder }), run: folder }, { ...env, ...session });
  expect(tmux.program().env).toEqual(env);
});

test("both keep the agents, restart only after a failure, and name an odd path literally", () => {
  expect(systemd?.definition(script).split("\n")).toEqual(
    expect.arrayContaining([
      `ExecStart=/bin/sh "/home/it's \\"100%%z\\" $$HOME <&> \\\\n/.codetap/service/start"`,
      ...["KillMode=process", "Restart=on-failure", "WantedBy=default.target"],
    ]),
  );
  const plist = launchd?.definition(script).replace(/>\s+</g, "><");
  expect(plist).toContain(`<string>/home/it's "100%z" $HOME &lt;&amp;&gt; \\n/.codetap/service/start</string>`);
  expect(plist).toContain("<key>AbandonProcessGroup</key><true/>");
  expect(plist).toContain("<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>");
});

test("each home has a service of its own", () => {
  expect(servicesOf(findHome({}), { HOME: "/home/user" }).map(({ file }) => file)).toEqual([
    "/home/user/Library/LaunchAgents/local.codetap.plist",
    "/home/user/.config/systemd/user/codetap.service",
  ]);
  expect(systemd?.file).toMatch(/\/codetap-\w{8}\.service$/);
});

test("the log rotates between lines, keeps three old files, and survives being deleted", () => {
  const folder = scratchFolder();
  const path = join(folder, "daemon.log");
  const log = openLog(path, 500);
  for (let line = 0; line < 100; line++) log.info({ line });
  const files = [".3", ".2", ".1", ""].map((suffix) => path + suffix);
  expect(fs.readdirSync(folder)).toHaveLength(4);
  for (const { size, mode } of files.map((file) => fs.statSync(file)))
    expect([size <= 500, mode & 0o777]).toEqual([true, 0o600]);
  const lines = files.flatMap((file) => fs.readFileSync(file, "utf8").trimEnd().split("\n"));
  expect(lines.map((text) => (JSON.parse(text) as { line: number }).line)).toEqual(
    lines.map((_, index) => 100 - lines.length + index),
  );
  fs.rmSync(path);
  log.info("again");
  expect(fs.readFileSync(path, "utf8")).toContain("again");
});
