// Checks format, lint and types. All of them run, so that one pass shows every fault.
import { announce, fail, runTool } from "./run.mjs";
import { ensurePackages } from "./setup/packages.mjs";

/** @type {[name: string, tool: string, ...args: string[]][]} */
const CHECKS = [
  ["format (`npm run format` fixes it)", "oxfmt", "--check"],
  ["lint", "oxlint", "--type-aware"],
  ["types of the server", "tsc", "-p", "."],
  ["types of the app", "tsc", "-p", "src/clients/web"],
  ["types of the service worker", "tsc", "-p", "src/clients/web/worker"],
  ["types of the scripts and the test harness", "tsc", "-p", "scripts"],
];

ensurePackages();
const failed = CHECKS.filter(([name, tool, ...args]) => {
  announce(`Checking ${name}`);
  return runTool(tool, args) !== 0;
});
if (failed.length > 0) fail(`\nFailed: ${failed.map(([name]) => name).join("; ")}`);
