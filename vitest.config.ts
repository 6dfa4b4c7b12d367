import { defineConfig } from "vitest/config";
import { IS_FULL } from "./test/support/agents.ts";

/** These replace modules, so they cannot share a process with other files. */
const WITH_MOCKS = [
  "test/unit/cli/host.test.ts",
  "test/unit/platform/macos.test.ts",
  "test/unit/server/mcp-endpoint.test.ts",
];

/** Only `npm run test:full` has the time for these. */
const SLOW_SCENARIOS = [
  "cli/{chat,completion,desk,first-run,https,switchboard}",
  "daemon/{agents,churn,damage,limits,node-upgrade,starting}",
  "history/{index,kept,resuming}",
  "install/*",
  "limits/*",
  "machines/*",
  "phone/{access,accounts,browsing,desktop,double-tap,every-screen,fork,history,installed,ios,limits,link,machines,many-agents,messages,news,push,race,replies,requests,session,shell,shipping,specs,tasks,timeline,trim,trust,typing,upgrade,usage,whole-story,work}",
  "previews/*",
  "project-init/*",
  "scenarios/{account-homes,accounts,acp-agents,added-agents,by-hand,claude-*,dialogs,doctor,environment,faults,forking,moves,opencode,provider,restore,terminal,unread,user-setup}",
  "scripts/{input,library,mcp,mcp-http,schema}",
  "service/*",
  "specs/clients",
  "tasks/{proof,rights,supervision}",
  "trim/{by-agent,claude-costs,headless,offsets,reread,restart,safety}",
  "usage/*",
].map((files) => `test/e2e/${files}.test.ts`);

export default defineConfig({
  test: {
    allowOnly: false,
    maxWorkers: 3,
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/unit/**/*.test.{ts,tsx}"],
          exclude: WITH_MOCKS,
          testTimeout: 20_000,
          // Loading the source again for each file would take as long as the tests do.
          isolate: false,
        },
      },
      { extends: true, test: { name: "mocked", include: WITH_MOCKS, testTimeout: 20_000 } },
      {
        extends: true,
        // The core and its features in one process, with a scripted agent, host and clock.
        test: { name: "core", include: ["test/core/**/*.test.ts"], testTimeout: 60_000, isolate: false },
      },
      {
        extends: true,
        // Worktrees and landings in real repositories, which take too much of git's time for `test:quick`.
        test: { name: "tasks", include: ["test/tasks/**/*.test.ts"], testTimeout: 60_000, isolate: false },
      },
      {
        extends: true,
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          exclude: IS_FULL ? [] : SLOW_SCENARIOS,
          testTimeout: 180_000,
          hookTimeout: 120_000,
          // A test that passes only on a second try has found a race.
          retry: 0,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
