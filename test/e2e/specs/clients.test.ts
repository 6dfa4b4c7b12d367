// Specs through `codetap spec`, and through a plain MCP client.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { readText } from "../../../src/platform/files.ts";
import { isAlive } from "../../../src/platform/processes.ts";
import { specPath } from "../../../src/protocol/spec-text.ts";
import type { Spec } from "../../../src/protocol/spec.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { sharedPushService } from "../../support/push-service.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { approvedSpec, LOGIN_FORM, TOKEN_ROW, TOKENS } from "../../support/specs.ts";
import { pdf, png, upload } from "../../support/uploads.ts";
import { launchFiles, pairDevice } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const service = await sharedPushService();
const world = sharedWorld({ agents: ["claude"], env: service.env });

/** A call resolves with the tool's text, and rejects with that of an error. */
async function connect(env: Record<string, string> = {}) {
  const [command, ...args] = [...world().codetap, "mcp"];
  const client = new Client({ name: "test", version: "1.0.0" });
  await client.connect(new StdioClientTransport({ command, args, env: { ...world().env, ...env } }));
  onTestFinished(() => client.close());
  async function call(name: string, input: Record<string, unknown>): Promise<string> {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
    if (isError) throw new Error(text);
    return text;
  }
  return { client, call };
}

test("a plain MCP client makes a spec from paths and base64, and checks it once the user has approved", async () => {
  const projectPath = await world().project();
  world().sandbox.writeFile(join(projectPath, "src/login-form.tsx"), LOGIN_FORM);
  world().sandbox.writeFile(join(world().home, "Downloads/brief.pdf"), pdf("Forgot your password?"));
  const { client, call } = await connect();
  const tools = (await client.listTools()).tools.filter(({ name }) => /spec|inject/.test(name));
  expect(tools.map(({ name, inputSchema }) => inputSchema.required?.includes("projectPath") && name)).toEqual([
    ...[
      "create_spec",
      "list_specs",
      "show_spec",
      "update_spec",
      "request_spec_approval",
      "check_spec",
      "inject_component_context",
    ],
  ]);

  const attachments = [
    { name: "screen", base64: png(1440, 9).toString("base64") },
    { name: "figma.json", base64: Buffer.from(TOKENS).toString("base64") },
    { path: "../Downloads/brief.pdf" },
  ];
  const broken = { name: "cut.pdf", base64: pdf("x").subarray(0, 60).toString("base64") };
  await expect(call("create_spec", { projectPath, attachments: [...attachments, broken] })).rejects.toThrow(
    /"cut.pdf".*damaged/,
  );
  expect(await call("inject_component_context", { projectPath, attachments })).toContain(
    "has the text `Forgot your password?`",
  );
  symlinkSync("../Downloads/brief.pdf", join(projectPath, "link.pdf"));
  await expect(call("create_spec", { projectPath, attachments: [{ path: "link.pdf" }] })).rejects.toThrow(
    "outside the project",
  );
  expect(existsSync(join(projectPath, "specs"))).toBe(false);

  const made = await call("create_spec", { projectPath, description: "Reset a password", attachments });
  for (const part of ["specs/001-reset-a-password/spec.md", "PNG, 1440 × 9", "src/login-form.tsx", TOKEN_ROW])
    expect(made).toContain(part);
  const spec = { projectPath, id: "1" };
  await call("update_spec", { ...spec, criteria: [{ text: "It is there", command: "cat reset.txt" }] });
  const mailbox = service.mailbox();
  await world()
    .apiWith((await pairDevice(world())).token)
    .push.update({ subscription: mailbox.subscription });
  expect(await call("request_spec_approval", spec)).toContain("Not approved yet");
  expect(await mailbox.waitFor(/A spec waits/)).toMatchObject({ path: specPath(projectPath, "001-reset-a-password") });
  await expect(call("check_spec", spec)).rejects.toThrow("not approved");
  await expect(call("update_spec", { ...spec, status: "approved" })).rejects.toThrow("status");

  await printed(world(), ["spec", "approve", "1", "--yes"], { cwd: projectPath });
  await expect(call("update_spec", { ...spec, criteria: [] })).rejects.toThrow("an agent may not change it");
  expect(JSON.parse(await call("check_spec", spec))).toMatchObject({
    state: "failed",
    criteria: [{ outcome: "failed", output: expect.stringContaining("reset.txt") }],
  });
  expect(JSON.parse(await call("show_spec", spec))).toMatchObject({ status: "approved", check: { state: "failed" } });
  expect(JSON.parse(await call("list_specs", { projectPath })).specs).toMatchObject([{ counts: { failed: 1 } }]);
});

test("a session's agent attaches what is in its work tree or was sent to it, and reaches no other project", async () => {
  const chat = await Chat.start(world(), "claude");
  onTestFinished(() => chat.close());
  const env = { CODETAP_LAUNCH: launchFiles(world())[0]! };
  const { call } = await connect(env);
  const outside = join(world().home, "private.png");
  world().sandbox.writeFile(outside, png(2));
  symlinkSync(outside, join(chat.cwd, "link.png"));
  for (const path of [outside, "../private.png", "link.png"])
    await expect(call("create_spec", { attachments: [{ path }] })).rejects.toThrow("outside the project");
  const sent = await upload(chat, "photo.png", png(21));
  expect(await call("create_spec", { attachments: [{ path: `/a/copy/${sent}/photo.png` }] })).toContain("21 × 21");
  // The scripted model answers "ok", which is no JSON and so is the whole description.
  expect(await call("inject_component_context", { id: "1", describeWith: "claude" })).toContain(
    "As Claude Code sees them:\\n\\n> ok",
  );

  const other = await world().project();
  const api = world().apiWith(readFileSync(env.CODETAP_LAUNCH, "utf8"));
  await expect(api.specs.create({ cwd: other, title: "No" })).rejects.toMatchObject({ code: "forbidden" });
  const { id } = await approvedSpec(world().api, chat.cwd, [{ text: "Unset", command: 'test -z "$MINE"' }]);
  expect((await api.specs.check(id, { cwd: chat.cwd, env: { MINE: "1" }, wait: true })).check?.state).toBe("passed");
  await expect(api.specs.update(id, { cwd: chat.cwd, status: "draft" })).rejects.toMatchObject({ code: "forbidden" });
});

test("at the terminal: write, read the commands, approve, check", async () => {
  const cwd = await world().project();
  const criteria = [
    "--criterion",
    "It is built",
    "--check",
    "cat built.txt # \u202e",
    "--criterion",
    "It is pretty",
    "--check",
    'test "$MINE"',
  ];
  expect(await refusal(world(), 1, ["spec", "new", "x", "--attach", "README.md"], { cwd })).toContain(
    '"README.md" is not a PNG',
  );
  expect(await printed(world(), ["spec", "new", "Sign", "in", ...criteria], { cwd })).toContain(
    "specs/001-sign-in/spec.md · draft · 2 criteria",
  );
  expect(await refusal(world(), 1, ["spec", "check", "1"], { cwd })).toContain("codetap spec approve 001-sign-in");
  expect(await refusal(world(), 2, ["spec", "approve", "1"], { cwd })).toContain("--yes");
  expect(await refusal(world(), 1, ["spec", "approve", "1", "--yes"], { cwd, env: { GEMINI_CLI: "1" } })).toContain(
    "An agent cannot do this",
  );

  const inItsShell = { cwd, env: { CLAUDECODE: "1", MINE: "1" } };
  const its = await world().desk(["spec", "approve", "1"], inItsShell);
  await its.waitFor("Approve? [y/N]");
  await its.type("y");
  await its.press("Enter");
  await its.waitFor("An agent cannot do this");
  expect(await refusal(world(), 1, ["spec", "update", "1", "--describe", "--trust"], inItsShell)).toContain(
    "cannot trust",
  );

  const desk = await world().desk(["spec", "approve", "1"], { cwd });
  await desk.waitFor("Approve? [y/N]");
  expect(await desk.screen()).toContain("$ cat built.txt # \\u202e");
  await desk.type("y");
  await desk.press("Enter");
  await desk.waitFor("Approved 001-sign-in");

  for (const [option, value, cause] of [
    ["--title", "Mine", "an agent may not change it"],
    ["--status", "draft", "Only the user"],
    ["--status", "done", "check has passed"],
  ] as const)
    expect(await refusal(world(), 1, ["spec", "update", "1", option, value], inItsShell)).toContain(cause);
  expect((await world().cli(["spec", "check", "1"], inItsShell)).stdout).toContain("✗ It is pretty");

  const failed = await world().cli(["spec", "check", "1"], { cwd, env: { MINE: "1" } });
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✗ It is built[^]*No such file[^]*✓ It is pretty[^]*1 of 2 passed/),
  });
  expect(await printed(world(), ["spec", "list"], { cwd })).toMatch(
    /^001-sign-in +approved +1 of 2 passed +Sign in\n$/,
  );
  const { path } = await json<Spec>(
    world(),
    ["spec", "update", "1", "--status", "in-progress", "--criterion", "More"],
    { cwd },
  );
  expect(await printed(world(), ["spec", "show", "1"], { cwd })).toMatch(
    /in progress, edited since[^]*In the file now[^]*- More/,
  );
  world().sandbox.writeFile(path, readFileSync(path, "utf8").replace("title: ", "title: a: "));
  expect(await world().cli(["spec", "show", "1"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${path}:2: `),
  });
});

test("a daemon that is killed takes its check with it, and the next one has the approval and the results", async () => {
  const cwd = await world().project();
  const commands = ["echo kept", "echo $$ > pid; sleep 600"];
  const { id } = await approvedSpec(
    world().api,
    cwd,
    commands.map((command) => ({ text: command, command })),
  );
  await world().api.specs.check(id, { cwd });
  const pid = await waitFor("the second command", () => Number(readText(join(cwd, "pid"))));
  await world().killDaemon();
  await waitFor("the command to end", () => !isAlive(pid));
  await world().startDaemon();
  expect(await world().api.specs.get(cwd, id)).toMatchObject({
    status: "approved",
    check: { state: "cancelled", criteria: [{ result: { output: "kept\n" } }, { text: commands[1] }] },
  });
});

test("where the agent does not trust the folder, the command to describe again has what it needs", async () => {
  const cwd = await world().project(undefined, { trusted: false });
  world().sandbox.writeFile(join(cwd, "design.svg"), '<svg xmlns="http://www.w3.org/2000/svg"/>');
  const args = ["spec", "new", "Sign in", "--attach", "design.svg", "--adapter", "claude"];
  expect(await refusal(world(), 1, args, { cwd })).toContain(
    "To trust the folder and try again: codetap spec update 001-sign-in --describe --adapter claude --trust",
  );
});
