// A repository as people have them, for the lived-in world and for tests in one process.
import { join } from "node:path";

export interface Hands {
  write: (path: string, text: string) => void;
  run: (argv: string[], cwd: string) => Promise<unknown>;
}

export const LOGO = "not really a picture\n";
export const DOT_ENV = "DATABASE_URL=postgres://localhost/shop\n";

/** It takes spaces off the ends of the staged text files' lines, and stages that. */
const PRE_COMMIT = `#!/bin/sh
git diff --cached --name-only --diff-filter=ACM -- '*.txt' '*.html' | while read -r file; do
  sed 's/ *$//' "$file" >"$file.new" && mv "$file.new" "$file" && git add -- "$file"
done
`;

/** Its install makes a file that git does not ignore, and its test needs that, `.env`, the submodule and the LFS file. */
const FILES = {
  ".gitignore": ".env\nnode_modules/\nnotes/\n",
  "package.json": JSON.stringify({ name: "shop", private: true, scripts: { test: "sh scripts/test.sh" } }),
  "package-lock.json": JSON.stringify({ name: "shop", lockfileVersion: 3, packages: { "": { name: "shop" } } }),
  "scripts/install.sh":
    "mkdir -p node_modules/left-pad && touch node_modules/left-pad/index.js && echo TOKEN=local > local.env\n",
  "scripts/test.sh":
    "test -f local.env && test -f packages/api/.env && test -f vendor/lib/lib.txt && grep -q picture assets/logo.png\n",
  "packages/api/server.txt": "api\n",
  "packages/api/.env": DOT_ENV,
  "packages/web/page.txt": "web\n",
  "assets/logo.png": LOGO,
  ".env": DOT_ENV,
};
export const PROJECT_CONFIG = { copy: [".env"], setup: "sh scripts/install.sh", checks: ["sh scripts/test.sh"] };

/**
 * Turns a repository with one commit into a monorepo with an ignored `.env`, a submodule, Git LFS, a pre-commit hook that
 * formats, and a bare remote.
 */
export async function growMonorepo({ write, run }: Hands, root: string): Promise<void> {
  const [library, remote] = [`${root}-library`, `${root}-remote.git`];
  const git = (cwd: string, ...args: string[]): Promise<unknown> => run(["git", ...args], cwd);
  write(join(library, "lib.txt"), "library\n");
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) await git(library, ...args);

  for (const [path, text] of Object.entries(FILES)) write(join(root, path), text);
  await git(root, "lfs", "install");
  await git(root, "lfs", "track", "*.png");
  await git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib");
  await git(root, "add", "--all");
  await git(root, "commit", "-m", "Grow");
  write(join(root, ".git/hooks/pre-commit"), PRE_COMMIT);
  await run(["chmod", "+x", ".git/hooks/pre-commit"], root);
  await git(root, "init", "--bare", remote);
  await git(root, "remote", "add", "origin", remote);
  await git(root, "push", "--set-upstream", "origin", "main");
}
