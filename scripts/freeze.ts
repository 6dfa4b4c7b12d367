// Records this version's public surface, and a database that it wrote, for later versions to be tested against.
// Usage: npm run build && node scripts/run-ts.mjs scripts/freeze.ts
import fs from "node:fs";
import { join } from "node:path";
import { Database } from "../src/platform/sqlite/database.ts";
import { commandLines, libraryLines, openApiOf, RELEASES, rowsOf, shownOf } from "../test/compat/surface.ts";
import { Chat } from "../test/support/chat.ts";
import { allowedTurn, readLargeFile } from "../test/support/trim.ts";
import { waitFor, World } from "../test/support/world.ts";

const { version } = JSON.parse(fs.readFileSync(new URL("../package.json", import.meta.url), "utf8")) as {
  version: string;
};
const folder = join(RELEASES, version);
if (fs.existsSync(folder)) throw new Error(`${version} is recorded already. Raise the version in package.json.`);

const [used, other, fresh] = await Promise.all([
  World.create({ agents: ["claude"] }),
  World.create({ agents: [] }),
  World.create({ agents: [], start: false }),
]);
try {
  const surface = { api: await openApiOf(other), library: await libraryLines(other) };
  await useEverything(used, other);
  fs.mkdirSync(folder, { recursive: true });
  const write = (name: string, text: string): void => fs.writeFileSync(join(folder, name), `${text}\n`);
  write("openapi.json", JSON.stringify(surface.api, null, 1));
  write("library.txt", surface.library.join("\n"));
  write("commands.txt", commandLines().join("\n"));
  keepDatabase(used, join(folder, "codetap.db"));
  write("shown.json", JSON.stringify(await shownOf(fresh, join(folder, "codetap.db")), null, 1));
  console.log(`Recorded ${folder}`);
} finally {
  await Promise.all([used, other, fresh].map((world) => world.dispose()));
}

async function useEverything(world: World, second: World): Promise<void> {
  const { api } = world;
  const chat = await Chat.start(world, "claude", { permissionMode: "ask" });
  const { cwd } = chat;
  await readLargeFile(chat, "notes", 300, " > copy.txt; cat notes.txt");
  await api.trim.start(chat.id, { all: true, force: true });
  await api.label(chat.id, { pinned: true, title: "Notes, größer" });
  const review = await api.reviews.start(chat.id, { adapter: "claude", instructions: "say:Looks right" });
  await waitFor("the review", async () => (await api.reviews.get(review.sessionId)).state === "done");

  const spec = await api.specs.create({
    cwd,
    title: "A file",
    criteria: [{ text: "It is there", command: "ls a.txt" }],
  });
  await api.specs.approve(spec.id, { cwd, hash: spec.hash });
  await api.specs.check(spec.id, { cwd, wait: true });
  const { taskId } = await api.tasks.create({ cwd, specId: spec.id, brief: "write:a.txt", permissionMode: "edit" });
  await waitFor("the task", async () => (await api.tasks.get(taskId)).state === "ready");
  await api.tasks.land(taskId);

  await allowedTurn(chat, "run:echo changed > notes.txt");
  await api.restores.start(chat.id);
  await api.send(chat.id, { id: "scheduled", text: "Later, clean up", sendAt: Date.now() + 3600_000 });
  await chat.hold("turn");
  await api.send(chat.id, { id: "queued", text: "Then run the tests" });
  await api.prompts.save("Review the diff");
  await api.machines.add({ link: (await second.api.createPairing()).url, name: "server" });
  await world.apiWith().pair((await api.createPairing()).code, "Phone");
  await world.cli(["stop", "--all"]);
}

/** With the throw-away folders under ordinary names. */
function keepDatabase(world: World, path: string): void {
  const db = new Database(world.paths.database);
  // It would fall due in some later release's test.
  db.run("UPDATE messages SET details = json_replace(details, '$.sendAt', ?)", Date.UTC(2100, 0));
  for (const [table, [row = {}]] of Object.entries(rowsOf(db))) {
    const texts = Object.entries(row).flatMap(([column, value]) => (typeof value === "string" ? column : []));
    db.run("PRAGMA foreign_keys = OFF");
    for (const column of texts)
      db.run(`UPDATE ${table} SET ${column} = replace(${column}, ?, '/home/user')`, world.home);
  }
  db.run("VACUUM INTO ?", path);
  db.close();
}
