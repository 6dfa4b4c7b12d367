#!/usr/bin/env node
// A stand-in for GitHub's gh, after the manual, the source and the output of 2.102. Its state is ~/github.json, which
// github.ts describes. A pull request's last commit is read from the bare repository that was pushed to.
import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const path = join(process.env.HOME ?? "", "github.json");
const hub = JSON.parse(readFileSync(path, "utf8"));
const argv = process.argv.slice(2);
const text = { type: "string" };
const FLAGS = {
  "pr list": { head: text, base: text, state: text, limit: text, json: text },
  "pr create": { head: text, base: text, title: text, "body-file": text, draft: { type: "boolean" } },
  api: {
    hostname: text,
    "raw-field": { ...text, short: "f", multiple: true },
    field: { ...text, short: "F", multiple: true },
    ...(!hub.isOld && { "allow-escape-sequences": { type: "boolean" } }),
  },
};

function fail(message, code = 1) {
  console.error(message);
  process.exit(code);
}

function print(value) {
  // In JSON, gh spells an escape character out.
  const json = JSON.stringify(value).replaceAll("\\u001b", "^[");
  console.log(process.env.CLICOLOR_FORCE || process.env.GH_FORCE_TTY ? `\x1b[1;37m${json}\x1b[m` : json);
}

function tipOf(owner, branch) {
  const args = ["-C", hub.repositories[owner] ?? "/", "rev-parse", "--quiet", "--verify", `refs/heads/${branch}`];
  return spawnSync("git", args, { encoding: "utf8" }).stdout.trim();
}

const urlOf = ({ number }) => `https://${hub.host}/${hub.owner}/shop/pull/${number}`;

function list({ head, state = "open", json }) {
  const rows = hub.pulls
    .filter((pull) => pull.branch === head && pull.state.toLowerCase() === state)
    .map((pull) => ({
      url: urlOf(pull),
      isCrossRepository: pull.owner !== hub.owner,
      headRepositoryOwner: { id: "U_1", login: pull.owner },
    }));
  const fields = json.split(",");
  const unknown = fields.find((name) => !["url", "isCrossRepository", "headRepositoryOwner"].includes(name));
  if (unknown) fail(`Unknown JSON field: "${unknown}"`);
  print(rows.toReversed().map((row) => Object.fromEntries(fields.map((name) => [name, row[name]]))));
}

function create({ head, base = "main", title, draft = false, "body-file": file }) {
  if (title === undefined || file !== "-")
    fail(
      "must provide `--title` and `--body` (or `--fill` or `fill-first` or `--fillverbose`) when not running interactively",
    );
  const [owner, branch] = head.includes(":") ? head.split(":") : [hub.owner, head];
  const same = hub.pulls.find((pull) => pull.state === "OPEN" && pull.owner === owner && pull.branch === branch);
  if (same) fail(`a pull request for branch "${head}" into branch "${base}" already exists:\n${urlOf(same)}`);
  if (!tipOf(owner, branch) || !tipOf(hub.owner, base))
    fail("pull request create failed: GraphQL: Head sha can't be blank, Base sha can't be blank (createPullRequest)");
  const number = hub.pulls.length + 1;
  const pull = { number, state: "OPEN", owner, branch, base, title, body: readFileSync(0, "utf8"), draft };
  hub.pulls.push({ ...pull, comments: [], reviews: [], threads: [] });
  writeFileSync(`${path}.gh`, JSON.stringify(hub));
  renameSync(`${path}.gh`, path);
  console.log(urlOf(pull));
}

function query(flags) {
  const pairs = [...flags["raw-field"], ...flags.field].map((field) => /^(\w+)=(.*)$/s.exec(field).slice(1));
  const { owner, number, after = "0" } = Object.fromEntries(pairs);
  const pull = owner === hub.owner && hub.pulls.find((one) => one.number === Number(number));
  if (!pull) {
    print({ data: { repository: { pullRequest: null } }, errors: [{ type: "NOT_FOUND" }] });
    fail(`gh: Could not resolve to a PullRequest with the number of ${number}.`);
  }
  const head = pull.head ?? tipOf(pull.owner, pull.branch);
  const all = hub.checks[head] ?? [];
  const end = Number(after) + 100;
  const nodes = all.slice(Number(after), end).map((node) => (hub.hidesChecks ? null : node));
  const contexts = { pageInfo: { hasNextPage: end < all.length, endCursor: String(end) }, nodes };
  const pullRequest = {
    title: pull.title,
    state: pull.state,
    isDraft: pull.draft,
    baseRefName: pull.base,
    headRefName: pull.branch,
    headRefOid: head,
    mergeable: "MERGEABLE",
    reviewDecision: null,
    comments: { nodes: pull.comments },
    reviews: { nodes: pull.reviews },
    reviewThreads: { nodes: pull.threads },
    commits: { nodes: [{ commit: { statusCheckRollup: all.length > 0 ? { contexts } : null } }] },
  };
  print({ data: { repository: { pullRequest } } });
  // With errors beside the data, gh prints both and fails.
  if (hub.hidesChecks && all.length > 0) {
    console.error("gh: Resource not accessible by personal access token");
    process.exitCode = 1;
  }
}

function api(flags, endpoint) {
  if ((flags.hostname ?? "github.com") !== hub.host) fail("gh: Bad credentials (HTTP 401)");
  if (endpoint === "graphql") return query(flags);
  const log = hub.logs[new RegExp(`^repos/${hub.owner}/shop/actions/jobs/(\\d+)/logs$`).exec(endpoint)?.[1]];
  if (log === undefined) fail("gh: Not Found (HTTP 404)");
  if (log.includes("\x1b") && !hub.isOld && !flags["allow-escape-sequences"])
    fail("the response contains terminal escape sequences; pass --allow-escape-sequences to output it anyway");
  process.stdout.write(log);
}

const verb = argv[0] === "api" ? "api" : argv.slice(0, 2).join(" ");
appendFileSync(`${path}.calls`, `${argv.filter((arg) => !arg.startsWith("query=")).join(" ")}\n`);
if (!FLAGS[verb]) fail(`unknown command "${verb}" for "gh"`);
const args = argv.slice(verb.split(" ").length);
const unknown = args.find((arg) => arg.startsWith("--") && !(arg.slice(2).split("=")[0] in FLAGS[verb]));
if (unknown) fail(`unknown flag: ${unknown}`);
const { values, positionals } = parseArgs({ args, options: FLAGS[verb], allowPositionals: true });
if (hub.fault === "signed out") fail("To get started with GitHub CLI, please run:  gh auth login", 4);
if (hub.fault === "offline") fail(`error connecting to ${hub.host}\ncheck your internet connection`);
({ "pr list": list, "pr create": create, api })[verb](values, positionals[0]);
