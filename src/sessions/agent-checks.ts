import type { Adapter } from "../adapters/adapter.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Check } from "../protocol/machine.ts";
import type { Env } from "../system/home.ts";
import type { Agents } from "./agents.ts";
import type { Environments } from "./environment.ts";
import { isOlder } from "./releases.ts";

/** One missing agent is no fault: few people have all three. */
export async function checkAgent(agents: Agents, adapter: Adapter, env: Env): Promise<Check[]> {
  const name = adapter.displayName;
  const found = await agents.find(adapter.id, env).catch(messageOf);
  if (typeof found === "string") return [{ name, status: "warning", detail: found }];
  const { binary, version } = found;
  const untested = `not tested. If it misbehaves: ${adapter.installCommand}@${adapter.testedVersion}`;
  const tested = version === adapter.testedVersion;
  const isSupported = tested || isOlder(version, adapter.testedVersion);
  const signIn = await adapter
    .checkSignIn({ binary, cwd: "/", env })
    .catch((error: unknown) => ({ signedIn: "unknown" as const, fix: messageOf(error) }));
  const state: Omit<Check, "name"> =
    signIn.signedIn === true
      ? { status: "ok", detail: "has a credential" }
      : {
          status: signIn.signedIn ? "warning" : "fault",
          detail: `${signIn.signedIn ? "No credential was found" : "Not signed in"}. ${signIn.fix}`,
        };
  return [
    {
      name,
      status: isSupported ? "ok" : "warning",
      detail: `${binary}, version ${version ?? "unknown"}, ${tested ? "tested" : isSupported ? "supported" : untested}`,
    },
    { name: `${name} sign-in`, ...state },
  ];
}

/** Nothing, while the profile can be read. */
export function checkProfile({ profileProblem }: Environments): Check[] {
  return profileProblem ? [{ name: "profile", status: "warning", detail: profileProblem }] : [];
}
