// What a spec learns from its tasks.
import { expect, test } from "vitest";
import { Project } from "../changes/project.ts";
import { landingOf, openSpecs } from "./support.ts";

const FIRST = [{ text: "One", command: "one" }, { text: "It is pretty" }];
const BOTH = [...FIRST, { text: "Two", command: "two" }];

async function approved() {
  const project = Project.committed({ "a.txt": "a" });
  const specs = openSpecs(project);
  const here = await specs.in(project.root);
  const { id, hash } = await here.create({ title: "Sign in", criteria: FIRST });
  here.approve(id, hash);
  return { root: project.root, specs, here, id };
}

test("a landing makes a spec done only if every command that is approved now has passed", async () => {
  const { root, specs, here, id } = await approved();
  specs.setStatus(root, id, "in progress");
  here.approve(id, (await here.update(id, { criteria: BOTH }, false)).hash);
  specs.taskLanded(root, id, landingOf("a", { one: "passed" }));
  specs.taskLanded(root, id, landingOf("b", { one: "passed", two: "failed" }, 2));
  expect(here.get(id)).toMatchObject({ status: "in progress", landings: [{ taskId: "b" }, { taskId: "a" }] });

  const again = landingOf("a", { one: "passed", two: "passed", own: "failed" }, 3);
  specs.taskLanded(root, id, again);
  expect(here.get(id)).toMatchObject({ status: "done", edited: false, landings: [again, { taskId: "b" }] });
});

test("no task takes `done` away, but approving changed criteria does, and the results stay", async () => {
  const { root, specs, here, id } = await approved();
  specs.taskLanded(root, id, landingOf("a", { one: "passed" }));
  for (const status of ["approved", "in progress"] as const) specs.setStatus(root, id, status);
  expect(here.approve(id, here.get(id).hash).status).toBe("done");

  const { hash } = await here.update(id, { criteria: BOTH }, false);
  expect(here.approve(id, hash)).toMatchObject({ status: "approved", landings: [{ taskId: "a" }] });
});

test("a landing approves nothing", async () => {
  const { root, specs, here, id } = await approved();
  await here.update(id, { status: "draft" }, false);
  specs.taskLanded(root, id, landingOf("a", { one: "passed" }));
  expect(here.get(id)).toMatchObject({ status: "draft", landings: [{ taskId: "a" }] });
});
