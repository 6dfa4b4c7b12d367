// Deleting a spec and replacing its text, through the routes and the commands.
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { json, printed, refusal } from "../support/commands.ts";
import { approvedSpec } from "../support/specs.ts";
import { landingOf } from "../unit/specs/support.ts";
import { ABLE } from "./support/adapters.ts";
import { ServedRig } from "./support/served.ts";

const FOLDER = "specs/001-sign-in";
const CONFLICT = { code: "conflict" };

async function approved() {
  const rig = await ServedRig.create({ files: { "kept/a.txt": "a" } });
  const { api, project } = rig;
  const cwd = project.root;
  const spec = await approvedSpec(api, cwd, [{ text: "It runs", command: "true" }]);
  return { rig, api, project, cwd, spec };
}

test("`spec delete` lists every file first, follows no link, and takes the approval and results with it", async () => {
  const { rig, api, project, cwd, spec } = await approved();
  project.write({ [`${FOLDER}/notes/.plan`]: "Mine" });
  symlinkSync(project.at("kept"), project.at(`${FOLDER}/link`));
  rig.work.specs.taskLanded(cwd, spec.id, landingOf("a", { true: "passed" }));
  expect(await printed(rig, ["spec", "show", "1"])).toMatch(/Landed\na +1 of 1 passed +Task a/);

  expect(await refusal(rig, 2, ["spec", "delete", "1"])).toMatch(/link\n +notes\/\.plan\n +spec\.md[^]*add --yes/);
  expect(project.has(`${FOLDER}/spec.md`)).toBe(true);
  expect(await json(rig, ["spec", "delete", "1", "--yes"])).toMatchObject({
    id: spec.id,
    files: ["link", "notes/.plan", "spec.md"],
  });
  expect([project.has(FOLDER), project.has("kept/a.txt")]).toEqual([false, true]);
  expect(await refusal(rig, 1, ["spec", "delete", "1", "--yes"])).toContain('no spec "1"');

  rig.work.specs.taskLanded(cwd, spec.id, landingOf("late", { true: "passed" }));
  project.write({ [`${FOLDER}/spec.md`]: spec.text });
  expect(await api.specs.get(cwd, "1")).toMatchObject({ status: "draft", landings: [] });
});

test("a spec is not deleted once any of its files has changed", async () => {
  const { api, project, cwd, spec } = await approved();
  const changes = [
    { [`${FOLDER}/plan.md`]: "New" },
    { [`${FOLDER}/plan.md`]: "Longer" },
    { [`${FOLDER}/spec.md`]: spec.text.replace("[ ]", "[x]") },
  ];
  for (const change of changes) {
    const { hash } = await api.specs.files(cwd, "1");
    project.write(change);
    await expect(api.specs.delete(cwd, "1", hash)).rejects.toMatchObject(CONFLICT);
  }
  expect(await api.specs.get(cwd, "1")).toMatchObject({ status: "approved" });
});

test("an agent cannot delete a spec, not even a draft", async () => {
  const { rig, api, cwd } = await approved();
  const { id } = await api.specs.create({ cwd, title: "Draft" });
  const agent = rig.apiWith(rig.tokenOf(await rig.start({ adapter: ABLE })));
  const { hash } = await api.specs.files(cwd, id);
  await expect(agent.specs.delete(cwd, id, hash)).rejects.toMatchObject({ code: "forbidden" });
  expect(await api.specs.list(cwd)).toHaveLength(2);
});

test("a whole text is refused over a change that the hash does not see", async () => {
  const { api, project, cwd, spec } = await approved();
  const theirs = spec.text.replace("status:", "owner: Ada\nstatus:");
  project.write({ [`${FOLDER}/spec.md`]: theirs });
  const edit = { cwd, hash: spec.hash, text: `${spec.text}\n## More\n` };
  await expect(api.specs.update("1", { ...edit, replaces: spec.text })).rejects.toMatchObject(CONFLICT);
  expect(await api.specs.update("1", { ...edit, replaces: theirs })).toMatchObject({ text: edit.text, edited: true });
});
