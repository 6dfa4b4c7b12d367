// A worktree that runs, and from which nothing is lost or leaked unseen.
import { execFileSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Chat } from "../core/support/rig.ts";
import type { ServedRig } from "../core/support/served.ts";
import { printed, refusal } from "../support/commands.ts";
import { DOT_ENV, LOGO, PROJECT_CONFIG } from "../support/monorepo.ts";
import { finishedTask, inMonorepo, inRepository, settled, textAt, writeFile } from "./shop.ts";

describe("in a monorepo", () => {
  test("a worktree has .env, the submodule and LFS files; two tasks land with only their own work, and leave nothing", async () => {
    const rig = await inMonorepo(PROJECT_CONFIG);
    const { project, api } = rig;
    const [one, two] = [
      await finishedTask(rig, "#write:one.txt=one"),
      await finishedTask(rig, "#write:assets/new.png=new"),
    ];
    const { worktree } = one.task;
    const files = ["packages/api/.env", "vendor/lib/lib.txt", "assets/logo.png"];
    expect(files.map((path) => textAt(worktree, path))).toEqual([DOT_ENV, "library\n", LOGO]);
    expect(await api.tasks.get(one.id)).toMatchObject({
      state: "ready",
      checks: { passed: 1 },
      changed: { files: 1 },
      withheld: ["local.env", ".env", "packages/api/.env"],
    });

    writeFile(join(worktree, "one.txt"), "one   \n");
    const before = project.git("rev-parse", "main").trim();
    for (const { id } of [one, two]) await api.tasks.land(id);
    expect(project.git("diff", "--name-only", before, "main")).toBe("assets/new.png\none.txt\n");
    expect(["one.txt", "assets/new.png"].map((path) => textAt(project.root, path))).toEqual(["one\n", "new\n"]);
    expect(project.git("show", "main:assets/new.png")).toContain("git-lfs");
    expect(project.git("status", "--porcelain")).toBe("");
    for (const { id } of [one, two]) await api.tasks.remove(id);
    expect(existsSync(worktree)).toBe(false);
  });

  test("a submodule that the base has moved on is checked and landed at its new commit", async () => {
    const rig = await inMonorepo();
    const { project } = rig;
    const chat = await finishedTask(rig, "#write:one.txt=one", { checks: ['cp vendor/lib/lib.txt "$HOME/seen"'] });
    project.write({ "vendor/lib/lib.txt": "newer\n" });
    project.git("-C", "vendor/lib", "commit", "-am", "Newer");
    project.commitAll();
    await rig.api.tasks.land(chat.id);
    expect([textAt(project.home, "seen"), project.git("status", "--porcelain")]).toEqual(["newer\n", ""]);
  });

  test("a submodule that the base has removed goes from the worktree too", async () => {
    const rig = await inMonorepo({ setup: "echo built > vendor/lib/lib.o" });
    const chat = await finishedTask(rig, "#write:a.txt=a", { checks: ["true"] });
    rig.project.git("rm", "vendor/lib");
    rig.project.commitAll();
    await rig.api.tasks.land(chat.id);
    expect([rig.project.has("a.txt"), rig.project.git("ls-files", "vendor")]).toEqual([true, ""]);
  });

  test("a submodule that CodeTap has not filled in keeps the worker's edits", async () => {
    const rig = await inMonorepo();
    const chat = await finishedTask(rig, "Look", { checks: ["true"] });
    const library = join(chat.task.worktree, "vendor/lib");
    rig.project.git("-C", library, "update-ref", "-d", "refs/codetap/filled");
    await chat.say("#write:vendor/lib/lib.txt=edited");
    await settled(rig, chat);
    expect(textAt(library, "lib.txt")).toBe("edited\n");
    await expect(rig.api.tasks.land(chat.id)).rejects.toThrow("repositories of their own");
  });

  test("a task runs in the sub-folder that it was started in, with variables and ports of its own", async () => {
    const rig = await inMonorepo();
    const { root } = rig.project;
    const body = {
      cwd: join(root, "packages/api"),
      checks: ['test -f server.txt && echo "$CODETAP_PROJECT_DIR $CODETAP_TASK_ID $CODETAP_TASK_PORT"'],
    };
    const tasks = [await finishedTask(rig, "#write:route.txt=new", body), await finishedTask(rig, "Look", body)];
    const ports = tasks.map(({ agent, task, id }) => {
      const { cwd, env } = agent.launch;
      expect([cwd, env.CODETAP_PROJECT_DIR, env.CODETAP_TASK_ID]).toEqual([
        join(task.worktree, "packages/api"),
        root,
        id,
      ]);
      expect(task.criteria[0]?.result?.output).toBe(`${root} ${id} ${env.CODETAP_TASK_PORT}\n`);
      return Number(env.CODETAP_TASK_PORT);
    });
    expect(Math.abs(ports[1]! - ports[0]!)).toBeGreaterThanOrEqual(10);
    await rig.api.tasks.land(tasks[0]!.id);
    expect(textAt(root, "packages/api/route.txt")).toBe("new\n");
  });

  test("the first task is offered a .codetap.json, which is written only if the user takes it", async () => {
    const rig = await inMonorepo();
    const { project, api } = rig;
    const offer = { copy: [".env"], setup: "npm ci", checks: ["npm test"] };
    expect((await api.tasks.choices(project.root)).suggested).toEqual(offer);
    const { stderr } = await rig.cli(["task", "new", "Look"]);
    expect([stderr.includes('"setup": "npm ci"'), project.has(".codetap.json")]).toEqual([true, false]);
    expect((await api.tasks.choices(project.root)).suggested).toBeUndefined();

    const chat = await rig.task("#write:one.txt=one", { setUpProject: PROJECT_CONFIG });
    expect(await chat.reachTask("ready")).toMatchObject({ checks: { passed: 1 } });
    expect(JSON.parse(textAt(project.root, ".codetap.json")!)).toEqual(PROJECT_CONFIG);
  });
});

test("with git-crypt a task starts, sees the plain text, and lands it encrypted", async () => {
  const rig = await inRepository();
  const { project } = rig;
  execFileSync("git-crypt", ["init"], { cwd: project.root, env: project.env, stdio: "ignore" });
  project.write({ ".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "a.secret": "plain\n" });
  project.commitAll();
  const chat = await finishedTask(rig, "#write:b.secret=new", { checks: ["grep -q plain a.secret"] });
  expect(chat.task).toMatchObject({ state: "ready", changed: { files: 1 } });
  await rig.api.tasks.land(chat.id);
  expect([textAt(project.root, "b.secret"), project.git("cat-file", "blob", "main:b.secret")]).toEqual([
    "new\n",
    expect.stringContaining("GITCRYPT"),
  ]);
  await rig.api.tasks.remove(chat.id);
  expect(project.has(".git/git-crypt/keys/default")).toBe(true);
});

test("`.worktreeinclude` names ignored files to copy, and no others", async () => {
  const rig = await inRepository(undefined, {
    ".gitignore": "*.local\n",
    ".worktreeinclude": "# Mine\r\nconfig/\r\n!config/b.local\r\nloose.txt\r\n",
  });
  rig.project.write({ "config/a.local": "a", "other.local": "", "loose.txt": "" });
  const { worktree } = (await finishedTask(rig, "Look")).task;
  expect(["config/a.local", "other.local", "loose.txt"].map((path) => textAt(worktree, path))).toEqual([
    "a",
    undefined,
    undefined,
  ]);
});

describe("what the set-up makes", () => {
  const setup = "echo TOKEN=1 > local.env; echo touched >> README.md; echo one > generated.txt";

  test("does not land unless the worker has changed it, nor does it get into the history", async () => {
    const rig = await inRepository({ setup });
    const { project } = rig;
    const chat = await finishedTask(rig, "#write:generated.txt=two #write:a.txt=a");
    for (const args of [
      ["add", "-A"],
      ["commit", "-m", "Everything"],
    ])
      project.git("-C", chat.task.worktree, ...args);
    project.write({ ".git/hooks/pre-commit": "#!/bin/sh\ngit add -A\n" }, 0o755);
    await rig.api.tasks.land(chat.id);
    expect(project.git("log", "--format=", "--name-only", "main", "^main~1")).toBe("a.txt\ngenerated.txt\n");
    expect(project.git("log", "--oneline", "main", "--", "local.env")).toBe("");
    expect([textAt(project.root, "README.md"), textAt(chat.task.worktree, "local.env")]).toEqual([
      "# Shop\n",
      "TOKEN=1\n",
    ]);
    await rig.api.tasks.remove(chat.id);
  });

  test.each<[string, string, string, string[][]]>([
    ["the worker rewrites .gitignore", "#write:.gitignore=dist", "true", []],
    ["a check formats it", "#write:a.txt=a", "echo >> local.env", []],
    [
      "the worker commits it and takes that back",
      "#write:a.txt=a",
      "true",
      [
        ["add", "-A"],
        ["commit", "-m", "All"],
        ["rm", "local.env"],
        ["commit", "-m", "Oops"],
      ],
    ],
  ])("stays out of the base and its history when %s", async (_, brief, check, steps) => {
    const config = { copy: [".env"], setup: "echo TOKEN=1 | tee local.env > .env.local" };
    const rig = await inRepository(config, { ".gitignore": ".env*\n" });
    rig.project.write({ ".env": "TOKEN=2\n" });
    const chat = await finishedTask(rig, brief, { checks: [check] });
    for (const args of steps) rig.project.git("-C", chat.task.worktree, ...args);
    await rig.api.tasks.land(chat.id);
    expect(rig.project.git("log", "--oneline", "--full-history", "main", "--", "*env*")).toBe("");
  });

  test("is made again once a conflict is resolved, if the base has another lockfile", async () => {
    const files = { ".gitignore": "installed\n", "package-lock.json": "1\n" };
    const rig = await inRepository({ setup: "cp package-lock.json installed" }, files);
    const chat = await finishedTask(rig, "#write:README.md=mine", { checks: ["cmp package-lock.json installed"] });
    rig.project.write({ "README.md": "theirs\n", "package-lock.json": "2\n" });
    rig.project.commitAll();
    await expect(rig.api.tasks.land(chat.id)).rejects.toThrow("conflicts");
    rig.model.script = () => "#write:README.md=both";
    await rig.api.tasks.resolve(chat.id);
    await settled(rig, chat);
    expect(chat.task).toMatchObject({ state: "ready", returns: 0 });
  });

  test("gives way to the base, and is made again before the merged result is checked", async () => {
    const rig = await inRepository({ setup });
    const chat = await finishedTask(rig, "#write:a.txt=a", { checks: ["grep -q touched README.md"] });
    rig.project.write({ "README.md": "# Newer\n" });
    rig.project.commitAll();
    await rig.api.tasks.land(chat.id);
    expect([textAt(rig.project.root, "README.md"), rig.project.has("a.txt")]).toEqual(["# Newer\n", true]);
  });
});

test("a set-up that fails is never put to the worker, at the start or at a landing", async () => {
  const rig = await inRepository({ setup: "test ! -f package-lock.json" });
  const chat = await finishedTask(rig, "#write:a.txt=a", { checks: ["true"] });
  rig.project.write({ "package-lock.json": "{}" });
  rig.project.commitAll();
  await expect(rig.api.tasks.land(chat.id)).rejects.toThrow("set-up command exited with status 1");
  const second = await finishedTask(rig, "Never told");
  expect(second.task).toMatchObject({ state: "failed", reason: expect.stringContaining("set-up command") });
  await chat.say("Go on");
  await settled(rig, chat);
  expect(chat.task).toMatchObject({ state: "failed", reason: expect.stringContaining("set-up command"), returns: 0 });
  expect(rig.prompts).toHaveLength(2);
});

test("what the user changes to fix a failed set-up is work", async () => {
  const rig = await inRepository({ setup: "echo TOKEN=1 > local.env; grep -q Fixed README.md" });
  const chat = await finishedTask(rig, "#write:a.txt=a");
  expect(chat.task.state).toBe("failed");
  writeFile(join(chat.task.worktree, "README.md"), "# Fixed\n");
  await rig.api.tasks.retry(chat.id);
  await settled(rig, chat);
  await rig.api.tasks.land(chat.id);
  expect([textAt(rig.project.root, "README.md"), rig.project.has("local.env")]).toEqual(["# Fixed\n", false]);
});

test("what the user changes in a worktree before its first set-up is work", async () => {
  const rig = await inRepository({ setup: "echo TOKEN=1 > local.env" });
  const chat = await rig.task("#write:a.txt=a");
  await rig.until("the set-up to ask", () => chat.requests.length > 0);
  for (const path of ["README.md", "mine.txt"]) writeFile(join(chat.task.worktree, path), "mine\n");
  await settled(rig, chat);
  await rig.api.tasks.land(chat.id);
  expect(rig.project.git("diff", "--name-only", "main~1", "main")).toBe("README.md\na.txt\nmine.txt\n");
});

test("a file that git shows as changed as soon as it is checked out is not work", async () => {
  const rig = await inRepository(undefined, { "old.bat": "echo\r\n" });
  writeFile(join(rig.project.root, ".gitattributes"), "*.bat text\n");
  rig.project.git("add", ".gitattributes");
  rig.project.git("commit", "-m", "Normalise line endings from now on");
  const chat = await finishedTask(rig, "#write:a.txt=a");
  await rig.api.tasks.land(chat.id);
  expect(rig.project.git("diff", "--name-only", "main~1", "main")).toBe("a.txt\n");
});

test("the work of a task from 0.1.0, which has no times on record, is still work after its set-up has run again", async () => {
  const rig = await inRepository({ setup: "true" });
  const chat = await finishedTask(rig, "#edit:a.txt=work", { checks: ["false"] });
  const forget = "UPDATE tasks SET details = json_remove(details, '$.setUpTimes', '$.setUp.result')";
  expect(rig.core.db.run(forget)).toBe(1);
  await rig.killDaemon();
  await rig.startDaemon();
  await rig.api.tasks.retry(chat.id);
  await settled(rig, chat);
  expect((await rig.api.tasks.unsaved(chat.id)).untracked).toEqual(["a.txt"]);
});

test("a file that a landing left out still needs consent to go after the set-up has run again", async () => {
  const rig = await inRepository({ dev: "npm run dev", setup: "true" });
  rig.work.tasks.dev.startWith(async () => undefined);
  const chat = await finishedTask(rig, "#edit:a.txt=work", { checks: ["true"] });
  writeFile(join(chat.task.worktree, "mine.txt"), "mine");
  rig.project.write({ "package-lock.json": "{}" });
  rig.project.commitAll();
  await expect(rig.api.tasks.land(chat.id)).rejects.toThrow("mine.txt");
  await rig.api.tasks.land(chat.id);
  expect((await rig.api.tasks.unsaved(chat.id)).untracked).toEqual(["mine.txt"]);
});

test("a file of the dev server lands once a command of the worker has written it", async () => {
  const rig = await inRepository({ dev: "npm run dev" });
  rig.work.tasks.dev.startWith(async (id) => writeFile(join(rig.work.tasks.get(id).worktree, "types.d.ts"), "made"));
  const chat = await finishedTask(rig, "#edit:a.txt=work #write:types.d.ts=edited");
  await rig.api.tasks.land(chat.id);
  expect(textAt(rig.project.root, "types.d.ts")).toBe("edited\n");
});

test("what the dev server writes does not land, and a landing names what may be the user's", async () => {
  const rig = await inRepository({ dev: "npm run dev" });
  const write = (id: string, path: string, text: string): void =>
    writeFile(join(rig.work.tasks.get(id).worktree, path), text);
  rig.work.tasks.dev.startWith(async (id) => ["dev.log", "types.d.ts"].forEach((path) => write(id, path, "started")));
  const chat = await finishedTask(rig, "#edit:a.txt=work #edit:types.d.ts=edited");
  for (const path of ["dev.log", "dev.sqlite", "mine.txt"]) write(chat.id, path, "later");
  expect(await refusal(rig, 1, ["task", "land", chat.id])).toMatch(/dev server.*\n +dev\.sqlite\n +mine\.txt/);
  rig.project.git("-C", chat.task.worktree, "add", "mine.txt");
  await rig.api.tasks.land(chat.id);
  expect(rig.project.git("ls-files")).toBe(".codetap.json\nREADME.md\na.txt\nmine.txt\ntypes.d.ts\n");
});

describe("a removal", () => {
  test("needs consent for ignored files that were written by hand, and only names a build's and the set-up's", async () => {
    const ignored = ".env\n.env.test\nnotes/\nnode_modules/\ndist/\nbuild/\n*.pyc\nstate/\n";
    const rig = await inRepository(
      { copy: [".env*"], setup: "mkdir state && touch state/db", checks: ["mkdir -p web/dist; touch web/dist/app.js"] },
      { ".gitignore": ignored },
    );
    rig.project.write({ ".env": "A=1", ".env.test": "A=2" });
    const chat = await finishedTask(rig, "#edit:node_modules/a/patched.js=fix");
    const packages = Array.from({ length: 30 }, (_, index) => `node_modules/a/${index}.js`);
    for (const path of ["notes/report.md", "build/notes.md", "app.pyc", ".env.test", ...packages])
      writeFile(join(chat.task.worktree, path), "new");
    expect(await rig.api.tasks.unsaved(chat.id)).toMatchObject({
      ignored: [".env.test", "build/notes.md", "node_modules/a/patched.js", "notes/report.md"],
      remade: ["node_modules/", "web/dist/", ".env", "state/db"],
      untracked: [],
    });
    expect(await refusal(rig, 1, ["task", "remove", chat.id])).toContain("build/notes.md");
  });

  /** A task whose worker's one command has written these files. */
  async function afterCommand(command: string, files: string[]): Promise<[ServedRig, Chat]> {
    const rig = await inRepository(undefined, { ".gitignore": "dist/\nout/\nnode_modules/\ntarget/\n.*/\n" });
    const chat = await rig.task(`#run:${encodeURIComponent(command)}`);
    const began = () => rig.model.turns[0]?.agent.log.find(({ item }) => item?.kind === "tool")?.item?.at;
    // The turn's times are the test clock's, and the file's are the machine's.
    await rig.until("a moment in the command", () => Date.now() >= (began() ?? Infinity));
    for (const file of files) writeFile(join(chat.task.worktree, file), "made");
    await rig.clock.pass(Date.now() - rig.clock.now() + 1);
    chat.agent.goOn();
    await settled(rig, chat);
    return [rig, chat];
  }

  test("needs no consent for what the worker's commands have built, and says that it went", async () => {
    const [rig, chat] = await afterCommand("npm run build", ["dist/app.js"]);
    const built = join(chat.task.worktree, "dist/app.js");
    expect(await printed(rig, ["task", "remove", chat.id])).toContain('or a build: "dist/"');
    expect(existsSync(built)).toBe(false);
  });

  const WRITTEN = [
    ...["dist/loss.csv", ".cache/model.bin", ".output/report.md", ".turbo/log", "node_modules/.cache/babel.json"],
    ...["out", "target", "node_modules"].flatMap((folder) =>
      Array.from({ length: 30 }, (_, n) => `${folder}/${n}.json`),
    ),
  ];

  test("needs consent for what another command has written into a build's folder, however many files", async () => {
    const [rig, chat] = await afterCommand("./train.sh", WRITTEN);
    expect((await rig.api.tasks.unsaved(chat.id)).ignored).toEqual([
      ".cache/model.bin",
      ".output/report.md",
      "dist/loss.csv",
      "out/ (30 files)",
      "target/ (30 files)",
    ]);
  });

  test("needs no consent for the same files from a build", async () => {
    const [rig, chat] = await afterCommand("cargo build", WRITTEN);
    expect((await rig.api.tasks.unsaved(chat.id)).ignored).toEqual([]);
  });

  test.for(["out", "target", "vendor"])(
    "needs consent for many files that the user has put into %s at once",
    async (folder) => {
      const rig = await inRepository(undefined, { ".gitignore": `${folder}/\n` });
      const chat = await finishedTask(rig, "#edit:a.txt=work");
      for (let index = 0; index < 30; index++) writeFile(join(chat.task.worktree, `${folder}/${index}.png`), "picture");
      expect((await rig.api.tasks.unsaved(chat.id)).ignored).toEqual([`${folder}/ (30 files)`]);
    },
  );

  test("needs consent for what the worker has written into a cache", async () => {
    const rig = await inRepository(undefined, { ".gitignore": ".turbo/\ndist/\n" });
    const chat = await finishedTask(rig, "#edit:.turbo/report.md=found #edit:dist/.vite/notes.md=found");
    expect((await rig.api.tasks.unsaved(chat.id)).ignored).toEqual([".turbo/report.md", "dist/.vite/notes.md"]);
  });

  test("discards only the work that was seen", async () => {
    const rig = await inRepository();
    const { tasks } = rig.api;
    const chat = await finishedTask(rig, "#write:a.txt=a");
    const { worktree } = chat.task;
    const { fingerprint } = await tasks.unsaved(chat.id);
    await chat.say("#write:b.txt=b");
    await expect(tasks.remove(chat.id, { discard: true, seen: fingerprint })).rejects.toThrow("since you looked");
    const now = await tasks.unsaved(chat.id);
    expect(now.untracked).toEqual(["a.txt", "b.txt"]);
    await tasks.remove(chat.id, { discard: true, seen: now.fingerprint });
    expect(existsSync(worktree)).toBe(false);
  });

  test("runs the teardown once it was approved, and says when that fails", async () => {
    const rig = await inRepository({ teardown: 'echo "$CODETAP_TASK_ID" >> "$HOME/down"; echo still up; exit 3' });
    const chat = await rig.task("Look");
    expect((await chat.request()).title).toBe("Run this teardown command?");
    await settled(rig, chat);
    await expect(rig.api.tasks.remove(chat.id)).rejects.toThrow(/status 3.*still up/s);
    await rig.api.tasks.remove(chat.id);
    expect(textAt(rig.project.home, "down")).toBe(`${chat.id}\n`);
  });
});

test("a project's checks need approval, and can be left out", async () => {
  const rig = await inRepository({ checks: ['touch "$HOME/ran"'] });
  const chat = await rig.task("#write:a.txt=a");
  expect((await chat.request()).text).toContain(".codetap.json");
  await chat.answer("skip");
  expect(await chat.reachTask("ready")).toMatchObject({ checks: { total: 0 } });
  expect(textAt(rig.project.home, "ran")).toBeUndefined();
});

test("a command that is always allowed is not so in another clone at the same path", async () => {
  const rig = await inRepository({ setup: "true" });
  const { project, api } = rig;
  const chat = await rig.task("Look");
  await chat.answer("allow-project");
  await chat.reachTask("ready");
  await api.tasks.remove(chat.id);
  renameSync(project.root, `${project.root}-moved`);
  execFileSync("git", ["clone", "--quiet", `${project.root}-moved`, project.root], { env: project.env });
  expect([await api.tasks.allowed(project.root), await api.tasks.allowed(`${project.root}-moved`)]).toEqual([
    [],
    ["true"],
  ]);
});

test("a bare repository's tasks start from one of its worktrees, and land in the one that has their base", async () => {
  const rig = await inRepository();
  const { project } = rig;
  const top = project.at("../p");
  project.git("clone", "--bare", project.root, join(top, ".bare"));
  writeFile(join(top, ".git"), "gitdir: ./.bare\n");
  project.git("-C", top, "worktree", "add", "main");
  project.git("-C", top, "worktree", "add", "feat");
  for (const [cwd, base] of [
    [top, "main"],
    [join(top, "feat"), "feat"],
  ] as const) {
    const chat = await finishedTask(rig, `#write:${base}.txt=new`, {
      cwd,
      checks: ['test -f "$CODETAP_PROJECT_DIR/README.md"'],
    });
    expect(chat.task).toMatchObject({ state: "ready", base, project: { path: top, name: "p" } });
    await rig.api.tasks.land(chat.id);
    await rig.api.tasks.remove(chat.id);
    expect(textAt(top, base, `${base}.txt`)).toBe("new\n");
  }
});

test("a check of a sub-folder does not stand for the project's check of the same text", async () => {
  const rig = await inRepository(
    { checks: ["sh test.sh"] },
    { "test.sh": "test ! -f api/a.txt\n", "api/test.sh": "true\n" },
  );
  const chat = await finishedTask(rig, "#write:a.txt=a", { cwd: rig.project.at("api"), checks: ["sh test.sh"] });
  expect(chat.task).toMatchObject({ state: "failed", checks: { total: 2, passed: 1 } });
});
