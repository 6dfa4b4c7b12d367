// Against real git.
import { expect, test } from "vitest";
import { baseBranchOf } from "../../../src/features/changes/base.ts";
import { Repository } from "../../../src/features/changes/repository.ts";
import { Project } from "./project.ts";

async function baseIn({ root, env }: Project): Promise<string | undefined> {
  return baseBranchOf((await Repository.find(root, env))!);
}

test("without a remote, the base is the branch that is usually the default", async () => {
  const project = Project.committed({ a: "1\n" });
  project.git("switch", "--create", "work");
  expect(await baseIn(project)).toBe("main");
  project.git("branch", "--move", "main", "trunk");
  expect(await baseIn(project)).toBeUndefined();
  project.git("config", "init.defaultBranch", "trunk");
  project.git("tag", "trunk");
  expect(await baseIn(project)).toBe("heads/trunk");
});

test("with remotes, it is the default branch of the one that takes pull requests", async () => {
  const project = Project.committed({ a: "1\n" });
  project.git("remote", "add", "origin", "../fork.git");
  expect(await baseIn(project)).toBe("main");
  for (const name of ["origin/main", "upstream/main", "upstream/next/2"])
    project.git("update-ref", `refs/remotes/${name}`, "HEAD");
  expect(await baseIn(project)).toBe("origin/main");
  project.git("remote", "add", "upstream", "../parent.git");
  project.git("remote", "set-head", "upstream", "next/2");
  expect(await baseIn(project)).toBe("upstream/next/2");
  project.git("config", "remote.origin.gh-resolved", "base");
  expect(await baseIn(project)).toBe("origin/main");
});
