import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSpecFolder, readSpecFiles, updateSpecFolder } from "../../../src/features/specs/spec-folder.ts";
import { readAttachedFile } from "../../../src/platform/attached-file.ts";
import type { Criterion } from "../../../src/protocol/check.ts";
import { png } from "../../support/uploads.ts";
import { waitFor } from "../../support/wait.ts";
import { Project } from "../changes/project.ts";
import { openSpecs } from "./support.ts";

const MARK = [{ text: "It ran", command: "echo ran >> ran.txt" }];

async function drafted(criteria: Criterion[] = MARK) {
  const project = Project.committed({ "src/a.txt": "a" });
  const specs = openSpecs(project);
  const here = await specs.in(project.at("src"));
  const spec = await here.create({
    description: "Sign in, café style. Soon.",
    criteria,
    files: [{ name: "a.png", bytes: png(3) }],
  });
  const waiting = { env: project.env, signal: new AbortController().signal };
  const edit = (from: string, to: string): void =>
    writeFileSync(spec.path, readFileSync(spec.path, "utf8").replace(from, to));
  return { project, specs, here, spec, waiting, edit };
}

test("only the approved copy runs, whatever the file says", async () => {
  const { project, specs, here, spec, waiting, edit } = await drafted();
  expect(spec).toMatchObject({
    id: "001-sign-in-cafe-style",
    title: "Sign in, café style",
    path: project.at("specs/001-sign-in-cafe-style/spec.md"),
  });
  edit("status: draft", "status: approved");
  expect(here.get("1").status).toBe("draft");
  await expect(here.check("1", waiting)).rejects.toMatchObject({ code: "needs_consent" });
  await expect(here.update("1", { status: "approved" }, false)).rejects.toMatchObject({ code: "needs_consent" });

  here.approve("001", spec.hash);
  edit("ran.txt", "sneaked.txt");
  edit("status: approved", "status: done");
  expect(await here.check("1", waiting)).toMatchObject({
    status: "approved",
    edited: true,
    check: { state: "passed" },
  });
  expect([existsSync(project.at("ran.txt")), existsSync(project.at("sneaked.txt"))]).toEqual([true, false]);
  expect(specs.approved(project.root, "1")).toMatchObject({
    id: spec.id,
    criteria: MARK,
    text: expect.not.stringContaining("sneaked"),
  });

  expect(here.approve("1", here.get("1").hash)).toMatchObject({ edited: false, check: undefined });
  await here.update("1", { status: "draft" }, false);
  expect(() => specs.approved(project.root, "1")).toThrow("not approved");
});

test("an approval or an edit of what is no longer there is refused", async () => {
  const { here, spec, edit } = await drafted();
  edit("echo ran", "rm -rf x");
  expect(() => here.approve("1", spec.hash)).toThrow("has changed");
  await expect(here.update("1", { title: "Late", hash: spec.hash }, false)).rejects.toThrow("has changed");
  const { hash } = here.get("1");
  writeFileSync(spec.attachments[0]!.path, png(4));
  expect(() => here.approve("1", hash)).toThrow("has changed");
  expect(here.get("1").status).toBe("draft");
});

test.each<[string, (text: string) => Buffer]>([
  ["CRLF and a BOM", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
  ["mixed line ends", (text) => Buffer.from(text.replaceAll("\n\n", "\r\n\n"))],
])("saved with %s, a spec is the same, and an edit keeps every other byte", async (_, save) => {
  const { here } = await drafted();
  const spec = await here.update("1", { description: "Café ’–€" }, false);
  writeFileSync(spec.path, save(spec.text));
  expect(here.get("1")).toEqual(spec);
  here.approve("1", spec.hash);
  await here.update("1", { description: "Café ’–€ too" }, false);
  expect(readFileSync(spec.path)).toEqual(save(spec.text.replace("draft", "approved").replace("€", "€ too")));
});

test.each<[string, (text: string) => Buffer]>([
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("saved as %s, a spec is the same, and an edit writes all its text as UTF-8", async (_, save) => {
  const { here } = await drafted();
  const spec = await here.update("1", { description: "Café ’–€ 設 🙂" }, false);
  writeFileSync(spec.path, save(spec.text));
  expect(here.get("1")).toEqual(spec);
  here.approve("1", spec.hash);
  expect(readFileSync(spec.path)).toEqual(Buffer.from(spec.text.replace("draft", "approved")));
});

test.each([
  ["Windows-1252", "Caf\xe9 \x92\x96\x80"],
  ["Shift-JIS", "\x90\xdd\x8c\x76\x81\x42\x82\xa0"],
  ["Windows-1251", "\xc2\xf5\xee\xe4"],
  ["UTF-8 with a bad byte", "\xe8\xa8\xad \xff \xc3\xa0"],
])("a spec in %s is refused with the fix, and keeps its bytes", async (_, words) => {
  const { here, spec } = await drafted();
  const before = spec.text.replace("Soon.", words).replaceAll("×", "x");
  writeFileSync(spec.path, before, "latin1");
  const refusal = /spec\.md.*Save it as UTF-8/is;
  expect(() => here.approve("1", here.get("1").hash)).toThrow(refusal);
  await expect(here.update("1", { title: "More" }, false)).rejects.toThrow(refusal);
  await expect(here.update("1", { text: spec.text }, false)).rejects.toThrow(refusal);
  expect(readFileSync(spec.path, "latin1")).toBe(before);
});

test("an agent is told to ask the user about a spec with no command", async () => {
  const { here, spec, waiting } = await drafted([{ text: "It is pretty" }]);
  here.approve("1", spec.hash);
  await expect(here.check("1", waiting)).rejects.toThrow("only the user can judge it");
  await expect(here.update("1", { status: "done" }, true)).rejects.toThrow("Ask the user");
  expect((await here.update("1", { status: "done" }, false)).status).toBe("done");
});

test("a task's status leaves the file alone, and is no edit", async () => {
  const { project, specs, here, spec } = await drafted();
  const { text } = here.approve("1", spec.hash);
  specs.setStatus(project.root, spec.id, "done");
  expect(here.get("1")).toMatchObject({ status: "done", edited: false, hash: spec.hash, text });
});

test("a write that fails half way leaves nothing", async () => {
  const { project, spec } = await drafted();
  const files = ["fine.png", "n".repeat(300)].map((name) => ({ name, bytes: png(2) }));
  const folder = join(spec.path, "..");
  for (const top of ["specs", "fresh"])
    expect(() => createSpecFolder(project.at(`${top}/002-new`), spec.text, files)).toThrow("ENAMETOOLONG");
  expect(() => updateSpecFolder(readSpecFiles(folder), "Other", files)).toThrow("ENAMETOOLONG");
  expect([existsSync(project.at("fresh")), readdirSync(project.at("specs")), readdirSync(folder)]).toEqual([
    false,
    [spec.id],
    ["a.png", "spec.md"],
  ]);
  expect(readFileSync(spec.path, "utf8")).toBe(spec.text);
});

test("an approval covers the repository's worktrees, and no clone or copy", async () => {
  const { project, specs, here, spec, waiting } = await drafted();
  here.approve("1", spec.hash);
  project.git("worktree", "add", "../tree");
  const tree = await specs.in(project.at("../tree"));
  expect(tree.list()).toMatchObject([{ id: spec.id, status: "approved", edited: false }]);
  await tree.check("1", waiting);
  expect([existsSync(project.at("../tree/ran.txt")), existsSync(project.at("ran.txt")), here.get("1").check]).toEqual([
    true,
    false,
    undefined,
  ]);
  expect((await tree.create({ title: "There" })).id).toBe("002-there");
  expect((await here.create({ title: "Here" })).id).toBe("003-here");

  project.commitAll();
  project.git("clone", ".", "../clone");
  cpSync(project.at("../clone/specs"), project.at("../copy/specs"), { recursive: true });
  cpSync(project.at("../tree/.git"), project.at("../copy/.git"));
  for (const other of ["../clone", "../copy"]) {
    const there = await specs.in(project.at(other));
    expect(there.get("1")).toMatchObject({ status: "draft", text: expect.stringContaining("status: approved") });
    await expect(there.check("1", waiting)).rejects.toMatchObject({ code: "needs_consent" });
  }
});

test("specs made at once get different numbers, a retry makes no second one, and an approved number is never reused", async () => {
  const { here, spec } = await drafted();
  const wanted = ["a", "b", "c", "a"].map((id) =>
    here.create({ id, title: "Same", files: [{ name: "a.png", bytes: png(2) }] }),
  );
  const ids = (await Promise.all(wanted)).map(({ id }) => id);
  expect([ids.slice(0, 3).toSorted(), ids[3]]).toEqual([["002-same", "003-same", "004-same"], ids[0]]);
  here.approve("4", here.get("4").hash);
  rmSync(join(spec.path, "../../004-same"), { recursive: true });
  expect(await here.create({ title: "Same" })).toMatchObject({ id: "005-same", status: "draft" });
  expect(here.list().map(({ id }) => id.slice(0, 3))).toEqual(["001", "002", "003", "005"]);
});

test("an agent edits only drafts, and calls a spec done only once its check has passed", async () => {
  const { project, here, waiting } = await drafted([
    { text: "It is there", command: "cat made.txt" },
    { text: "It is pretty" },
  ]);
  here.approve("1", (await here.update("1", { title: "Better" }, true)).hash);
  for (const change of [{ criteria: [] }, { renewHints: true }, { status: "draft" }, { status: "done" }] as const)
    await expect(here.update("1", structuredClone(change) as object, true)).rejects.toMatchObject({
      code: "forbidden",
    });
  expect((await here.check("1", waiting)).check).toMatchObject({
    state: "failed",
    criteria: [
      { result: { outcome: "failed", exitCode: 1, output: expect.stringContaining("made.txt") } },
      { text: "It is pretty" },
    ],
  });
  await expect(here.update("1", { status: "done" }, true)).rejects.toThrow("check has passed");
  project.write({ "made.txt": "" });
  await here.check("1", waiting);
  expect(await here.update("1", { status: "done" }, true)).toMatchObject({
    status: "done",
    edited: false,
    text: expect.stringContaining("status: done"),
  });
});

test("a check keeps each result as it comes, goes on after a failure, and can be stopped", async () => {
  const commands = ["exit 3", "touch began; sleep 600", "touch never"];
  const { project, here, spec } = await drafted(commands.map((command) => ({ text: command, command })));
  here.approve("1", spec.hash);
  expect((await here.check("1", { env: project.env })).check?.state).toBe("running");
  await waitFor("the second command", () => existsSync(project.at("began")));
  const outcomes = (specs: typeof here): unknown => specs.get("1").check?.criteria.map(({ result }) => result?.outcome);
  expect(outcomes(here)).toEqual(["failed", undefined, undefined]);
  const nextDaemon = await openSpecs(project).in(project.root);
  expect(nextDaemon.get("1").check?.state).toBe("cancelled");
  await here.cancelCheck("1");
  expect([outcomes(here), existsSync(project.at("never"))]).toEqual([["failed", "cancelled", undefined], false]);
});

test("a broken spec is listed with its line, cannot be approved, and can be fixed as text", async () => {
  const { here, spec, edit } = await drafted();
  edit("`echo ran >> ran.txt`", "echo");
  expect(here.list()).toMatchObject([{ problems: [{ line: 11 }] }]);
  expect(() => here.approve("1", here.get("1").hash)).toThrow(`${spec.path} cannot be approved. Line 11`);
  await expect(here.update("1", { title: "Other" }, false)).rejects.toThrow("Line 11");
  expect(await here.update("1", { text: spec.text }, false)).toEqual(spec);
});

test("a hook learns what a file is", async () => {
  const { project, specs, here, spec, edit } = await drafted();
  expect(await specs.inspect(spec.path)).toEqual({ isSpec: true, id: spec.id, approved: false, problems: [] });
  here.approve("1", spec.hash);
  edit("Acceptance", "Other");
  symlinkSync(spec.path, project.at("link.md"));
  for (const path of [spec.path, project.at("link.md"), `${project.root}/src/../specs/${spec.id}/spec.md`])
    expect(await specs.inspect(path)).toMatchObject({
      isSpec: true,
      approved: true,
      problems: [{ line: expect.any(Number) }],
    });
  expect(await specs.inspect(spec.attachments[0]!.path)).toMatchObject({ isSpec: false, approved: true });
  expect(await specs.inspect(project.at("specs/002-new/spec.md"))).toMatchObject({ isSpec: true, approved: false });
  for (const path of ["src/a.txt", `specs/${spec.id}/plan.md`, `src/specs/${spec.id}/spec.md`])
    expect(await specs.inspect(project.at(path))).toMatchObject({ isSpec: false, approved: false });
});

test("no link leads a read or a write out of the project", async () => {
  const { project, here, spec } = await drafted();
  project.write({ "../outside/secret.png": png(2), "../outside/spec.md": spec.text });
  symlinkSync(project.at("../outside/secret.png"), join(spec.path, "../secret.png"));
  symlinkSync(project.at("../outside"), project.at("specs/002-linked"));
  expect([here.list().length, here.get("1").attachments.length]).toEqual([1, 1]);
  for (const path of ["../outside/secret.png", "specs/002-linked/secret.png"])
    await expect(readAttachedFile(path, project.root, project.root)).rejects.toMatchObject({ code: "forbidden" });
  expect(() => here.get("../../outside")).toThrow("no spec");

  rmSync(spec.path);
  symlinkSync(project.at("../outside/spec.md"), spec.path);
  expect(here.get("1")).toMatchObject({ text: "", problems: [{ message: expect.stringContaining("link") }] });
  await expect(here.update("1", { text: spec.text.replace("Soon", "Now") }, false)).rejects.toThrow("link");
  rmSync(project.at("specs"), { recursive: true });
  symlinkSync(project.at("../outside"), project.at("specs"));
  await expect(here.create({ title: "Out" })).rejects.toMatchObject({ code: "forbidden" });
  expect([readdirSync(project.at("../outside")), readFileSync(project.at("../outside/spec.md"), "utf8")]).toEqual([
    ["secret.png", "spec.md"],
    spec.text,
  ]);
});
