import type { Adapter } from "../../agents/adapter.ts";
import type { Env } from "../../platform/home.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Check } from "../../protocol/machine.ts";
import type { Environments } from "../environment/environment.ts";
import type { Agents } from "./agents.ts";
import { isOlder } from "./releases.ts";

/** A missing agent is only a warning, since few people have them all. */
export async function checkAgent(agents: Agents, adapter: Adapter, env: Env): Promise<Check[]> {
  const name = adapter.displayName;
  const found = await agents.find(adapter.id, env).catch(messageOf);
  if (typeof found === "string") return [{ name, status: "warning", detail: found }];
  const { binary, version } = found;
  const { releases } = adapter;
  const isSupported = !releases || version === releases.tested || isOlder(version, releases.tested);
  const standing = isSupported
    ? version === releases?.tested
      ? "tested"
      : "supported"
    : `not tested. If it misbehaves: ${releases.installCommand}@${releases.tested}`;
  const detail = `${binary}, version ${version ?? "unknown"}, ${standing}`;
  const release: Check = { name, status: isSupported ? "ok" : "warning", detail };
  if (!adapter.signIn) return [release];
  const signIn = await adapter.signIn
    .check({ binary, cwd: "/", env })
    .catch((error: unknown) => ({ signedIn: "unknown" as const, fix: messageOf(error) }));
  const state: Omit<Check, "name"> =
    signIn.signedIn === true
      ? { status: "ok", detail: "has a credential" }
      : {
          status: signIn.signedIn ? "warning" : "fault",
          detail: `${signIn.signedIn ? "No credential was found" : "Not signed in"}. ${signIn.fix}`,
        };
  return [release, { name: `${name} sign-in`, ...state }];
}

/** Gives a check only if the profile could not be read. */
export function checkProfile({ profileProblem }: Environments): Check[] {
  return profileProblem ? [{ name: "profile", status: "warning", detail: profileProblem }] : [];
}
