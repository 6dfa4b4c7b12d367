// The table in docs/agents.md of what each agent can do. `node scripts/run-ts.mjs scripts/write-agents-table.ts` renews it.
import type { Adapter } from "../src/agents/adapter.ts";
import { ADAPTERS } from "../src/agents/registry.ts";

export const TABLE = /(?<=<!-- Generated from the facets\. -->\n\n)(?:\|.*\n)+/;

const ROWS: Record<string, (adapter: Adapter) => unknown> = {
  "History from before CodeTap": ({ history }) => history,
  "[Trim](history.md#trim)": ({ trim }) => trim,
  "[Fork](forks.md)": ({ fork }) => fork,
  "Read-only reviewer": ({ readOnly }) => readOnly,
  "A run in a process of its own": ({ headless }) => headless,
  "[Accounts](accounts.md)": ({ accounts }) => accounts,
  "[Plan figures](usage.md)": ({ limits }) => limits?.given,
  "Sign-in checked before a task": ({ signIn }) => signIn,
  "Followed when started by hand": ({ byHand }) => byHand,
  "`codetap mcp install`": ({ mcpInstall }) => mcpInstall,
  "`codetap init`": ({ projectInit }) => projectInit,
};

export function agentsTable(): string[][] {
  return [
    ["", ...ADAPTERS.map(({ displayName }) => displayName)],
    ...Object.entries(ROWS).map(([name, has]) => [name, ...ADAPTERS.map((adapter) => (has(adapter) ? "Yes" : "No"))]),
  ];
}
