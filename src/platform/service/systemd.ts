import { homedir } from "node:os";
import { join } from "node:path";
import type { Env } from "../home.ts";
import { control } from "./manager.ts";
import type { Service } from "./manager.ts";

const FIX =
  "It needs your user's systemd: log in directly or by ssh, not by su or sudo. In WSL, set systemd=true under [boot] in /etc/wsl.conf.";

export function systemdService(name: string, env: Env): Service {
  const unit = `${name}.service`;
  const file = join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), ".config"), "systemd", "user", unit);
  const systemctl = control("systemctl", ["--user"], env, FIX);
  const loginctl = control("loginctl", ["--no-ask-password"], env, FIX);
  const user = String(process.getuid?.());
  const lingers = async (): Promise<boolean> =>
    (await loginctl.attempt("show-user", user, "--property=Linger")).stdout.includes("Linger=yes");
  return {
    manager: "systemd",
    command: "systemctl",
    file,
    definition,
    async register() {
      // The unit is named by its path, since the manager may not have this shell's XDG_CONFIG_HOME.
      await systemctl.run("enable", file);
      await systemctl.run("daemon-reload");
    },
    unregister: () => systemctl.run("disable", unit),
    start: () => systemctl.run("start", unit),
    stop: () => systemctl.run("stop", unit),
    pid: async () => Number(await systemctl.run("show", "--property=MainPID", "--value", unit)) || undefined,
    async outlastLogout() {
      if ((await lingers()) || (await loginctl.attempt("enable-linger", user)).code !== 0) return undefined;
      return "Lingering is now on for your user, so that CodeTap starts at boot and its agents outlast a logout. `loginctl disable-linger` turns it off.";
    },
    caveat: async () =>
      (await lingers())
        ? undefined
        : "Warning: at your last logout, systemd will end CodeTap and every agent that it started. To prevent that, run `sudo loginctl enable-linger $USER`.",
  };
}

function definition(script: string): string {
  const literal = script.replaceAll("%", "%%");
  const argument = literal.replace(/["\\]/g, "\\$&").replaceAll("$", () => "$$");
  return `# Written by \`codetap service install\`. Put changes in a drop-in: \`systemctl --user edit\`.
[Unit]
Description=CodeTap
ConditionPathExists=${literal}
# At boot, its address may take a while to come up.
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/sh "${argument}"
Restart=on-failure
RestartSec=3
# The agents are in this unit's control group, and must outlive the daemon.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}
