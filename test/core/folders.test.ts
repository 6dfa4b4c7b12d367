import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ServedRig } from "./support/served.ts";

test("a folder is made in its parent and nowhere else, and only by the user", async () => {
  const rig = await ServedRig.create({ files: { "a.txt": "one\n" } });
  const { root } = rig.project;
  const make = (name: string, parent = root, api = rig.api): Promise<unknown> =>
    api.call("POST /api/folders", { body: { parent, name } });

  const made = { path: join(root, "my résumé"), parent: root, folders: [] };
  expect([await make(" my résumé "), await make("my résumé")]).toEqual([made, made]);
  for (const name of [" ", ".", "..", "../out", "a/b", "a\nb"])
    await expect(make(name), name).rejects.toMatchObject({ code: "bad_request" });
  await expect(make("a.txt")).rejects.toThrow("is a file");
  await expect(make("inner", join(root, "gone"))).rejects.toThrow("does not exist");
  await expect(make("inner", "relative")).rejects.toThrow("not a full path");
  const agent = rig.apiWith(rig.tokenOf(await rig.start()));
  await expect(make("inner", root, agent)).rejects.toMatchObject({ code: "forbidden" });
  expect(readdirSync(root).toSorted()).toEqual([".git", "a.txt", "my résumé"]);
});
