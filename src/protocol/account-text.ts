/** Stands for the sign-in that an agent has without CodeTap. A record of that account has no `account`. */
export const DEFAULT_ACCOUNT = "default";

/** An agent's name, with its account unless that is the default one. */
export function withAccount(agent: string, account: string | undefined): string {
  return account ? `${agent} (${account})` : agent;
}

export function loginCommand(adapter: string, name: string): string {
  return `codetap accounts login ${name} --adapter ${adapter}`;
}

export function describeSignIn(signedIn: boolean | "unknown"): string {
  return signedIn === true ? "Signed in" : signedIn ? "No credential found" : "Not signed in";
}
