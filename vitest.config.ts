import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    allowOnly: false,
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["test/unit/**/*.test.{ts,tsx}"], testTimeout: 20_000, maxWorkers: 2 },
      },
      {
        extends: true,
        // The core and its features in one process, with a scripted agent, host and clock.
        test: { name: "core", include: ["test/core/**/*.test.ts"], testTimeout: 60_000, maxWorkers: 2 },
      },
      {
        extends: true,
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          testTimeout: 180_000,
          hookTimeout: 120_000,
          // Each test runs real agents, of some 400 MB each, and often a browser.
          maxWorkers: 2,
          // A test that passes only on a second try has found a race.
          retry: 0,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
