import { expect, test } from "vitest";
import { newRecord } from "../../src/core/sessions/records.ts";
import { Project } from "../unit/changes/project.ts";
import { Rig } from "./support/rig.ts";

test("sessions that were stored under the worktrees of a bare repository move to its one project", async () => {
  const project = Project.bare("../p/.bare");
  const [path, main, feat] = [project.at("../p"), project.at("../p/main"), project.at("../p/feat")];
  const rig = await Rig.create();
  const { adapter } = rig.core.records.get((await rig.start()).id);
  for (const cwd of [main, feat]) rig.core.records.table.save(newRecord({ adapter, cwd, project: cwd, modifiedAt: 1 }));
  await rig.crash();
  const { catalog } = rig.core;
  expect(catalog.list({ cwd: feat, limit: 10 }).sessions.map((session) => session.project.name)).toEqual(["p", "p"]);
  expect(catalog.projects().filter((one) => one.path.startsWith(path))).toMatchObject([
    { path, name: "p", checkout: main, sessions: 2 },
  ]);
});
