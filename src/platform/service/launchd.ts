import { homedir } from "node:os";
import { join } from "node:path";
import { poll } from "../async.ts";
import type { Env } from "../home.ts";
import { control } from "./manager.ts";
import type { Service } from "./manager.ts";

const FIX = "It needs you to be logged in at this Mac's screen, and CodeTap to be allowed under Login Items.";
const UNLOAD_MS = 30_000;

export function launchdService(name: string, env: Env): Service {
  const label = `local.${name}`;
  const file = join(env.HOME ?? homedir(), "Library", "LaunchAgents", `${label}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const target = `${domain}/${label}`;
  const launchctl = control("launchctl", [], env, FIX);
  const isLoaded = async (): Promise<boolean> => (await launchctl.attempt("print", target)).code === 0;
  return {
    manager: "launchd",
    command: "launchctl",
    file,
    definition: (script) => definition(label, script),
    // launchd loads whatever is in that folder at each login, unless it was once disabled.
    register: () => launchctl.run("enable", target),
    unregister: async () => undefined,
    async start() {
      await ((await isLoaded()) ? launchctl.run("kickstart", target) : launchctl.run("bootstrap", domain, file));
    },
    async stop() {
      if (!(await isLoaded())) return;
      // It can return, also with an error, before the job is gone.
      await launchctl.attempt("bootout", target);
      if (!(await poll(async () => !(await isLoaded()), UNLOAD_MS, 100))) await launchctl.run("bootout", target);
    },
    pid: async () =>
      Number(/^\s*pid = (\d+)/m.exec((await launchctl.attempt("print", target)).stdout)?.[1]) || undefined,
    outlastLogout: async () => undefined,
    caveat: async () => undefined,
  };
}

function definition(label: string, script: string): string {
  const escaped = script.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>${label}</string>
  <key>ProgramArguments</key>
  <array>
    <string>/bin/sh</string>
    <string>${escaped}</string>
  </array>
  <key>RunAtLoad</key>
  <true/>
  <key>KeepAlive</key>
  <dict>
    <key>SuccessfulExit</key>
    <false/>
  </dict>
  <!-- The agents must outlive the daemon. -->
  <key>AbandonProcessGroup</key>
  <true/>
  <!-- Otherwise launchd throttles it, and the agents with it. -->
  <key>ProcessType</key>
  <string>Interactive</string>
</dict>
</plist>
`;
}
