// Against the real shell and the real direnv, in a throw-away home.
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import { upgradeCommand } from "../../../src/core/agents/releases.ts";
import { Environments } from "../../../src/core/environment/environment.ts";
import { passedOn, profilePath } from "../../../src/core/environment/passed-on.ts";
import { pinOf } from "../../../src/core/environment/provider-pin.ts";
import { readProfile, usersShell } from "../../../src/platform/login-shell.ts";
import { findExecutable, runProgram } from "../../../src/platform/programs.ts";
import { scratchFolder } from "../scratch.ts";

const [claude, codex] = ADAPTERS;

function homeWith(files: Record<string, string>) {
  const HOME = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, name)), { recursive: true });
    writeFileSync(join(HOME, name), `${text}\n`);
  }
  return { HOME, SHELL: "/bin/bash", PATH: "/usr/bin:/bin", TMUX_TMPDIR: HOME };
}

describe("a profile", () => {
  const onlyInteractive = "case $- in *i*) ;; *) return ;; esac\nexport KEY=$'two\\nlines'";

  test.for([
    "echo Welcome; printf '\\033]0;title\\007'; set -v",
    "read -p 'Update now? ' answer",
    "exec /bin/sh",
    '[ -n "$TMUX" ] || exec false',
    "case $TERM in screen*) ;; *) false; exit ;; esac",
    "exec false",
  ])("that ends in `%s` is read whole", async (end) => {
    const base = homeWith({ ".profile": `${onlyInteractive}\n${end}` });
    const { env, problem } = await readProfile(base, base.HOME);
    expect([env.KEY, env.TMUX, problem]).toEqual(["two\nlines", undefined, undefined]);
  });

  test("that works only in a script gives that part, and says so", async () => {
    const base = homeWith({ ".profile": "export KEY=1\ncase $- in *i*) echo no tty >&2; exit 2 ;; esac" });
    const { env, problem } = await readProfile(base, base.HOME);
    expect([env.KEY, problem]).toEqual(["1", expect.stringMatching(/only as a script.*status 2 \(no tty\)/)]);
  });

  test("of a shell that is gone is reported", async () => {
    const base = { ...homeWith({}), SHELL: "/no/zsh" };
    expect(await readProfile(base, base.HOME)).toEqual({ env: {}, problem: expect.stringContaining("/no/zsh ENOENT") });
  });

  test("is read in the project's folder, and its ssh agent wins over the one that launchd gives", async () => {
    const base = homeWith({ ".profile": "export SSH_AUTH_SOCK=/mine NODE_V=$(cat .nvmrc)", "app/.nvmrc": "22" });
    const environments = new Environments({ ...base, SSH_AUTH_SOCK: "/apple" }, {}, ADAPTERS);
    expect(await environments.recent(join(base.HOME, "app"))).toMatchObject({ SSH_AUTH_SOCK: "/mine", NODE_V: "22" });
  });
});

describe("a profile that was read ahead", () => {
  const posix = {
    set: (name: string, value: string) => `export ${name}=${value}`,
    profile: [
      '{ . "$HOME/my env/outer"; } 2>/dev/null',
      '[ -f "$HOME/optional" ] && . "$HOME/optional"',
      'for part in "$HOME"/parts/*; do . "$part"; done',
      'export PLACE="$PWD" READING="$$"',
    ],
  };
  const fish = {
    set: (name: string, value: string) => `set -gx ${name} ${value}`,
    profile: [
      'begin; source "$HOME/my env/outer"; end 2>/dev/null',
      'test -f "$HOME/optional"; and source "$HOME/optional"',
      'for part in "$HOME"/parts/*; source "$part"; end',
      "set -gx PLACE $PWD; set -gx READING $fish_pid",
    ],
  };
  const shells = [
    // The bash that comes with macOS cannot be traced.
    ...(process.platform === "darwin" ? [] : [{ name: "bash", file: ".profile", ...posix }]),
    { name: "zsh", file: ".zshrc", ...posix },
    { name: "fish", file: ".config/fish/config.fish", ...fish },
  ].filter(({ name }) => findExecutable(name, process.env.PATH));

  /** A file that is as new as the reading counts as changed, and a shell's first start may write files. */
  async function prepared(environments: Environments, cwd: string): Promise<Record<string, string>> {
    return vi.waitFor(
      async () => {
        await environments.prepare(cwd);
        const [first, second] = [await environments.forLaunch(cwd), await environments.forLaunch(cwd)];
        expect(first.env.READING).toBe(second.env.READING);
        return first.env;
      },
      { timeout: 15_000 },
    );
  }

  test.for(shells)("by $name serves only its folder, until any of its files changes", async (shell) => {
    const { name, file, set, profile } = shell;
    const { HOME, ...base } = homeWith({
      [file]: profile.join("\n"),
      "my env/outer": 'source "$HOME/keys/inner"',
      "keys/inner": set("KEY", "old"),
      "parts/a": set("A", "1"),
      "one/file": "",
      "two/file": "",
    });
    const SHELL = findExecutable(name, process.env.PATH)!;
    const environments = new Environments({ ...base, HOME, SHELL }, {}, ADAPTERS);
    const [one, two] = [join(HOME, "one"), join(HOME, "two")];
    const after = async (edit: () => void): Promise<Record<string, string>> => {
      await prepared(environments, one);
      edit();
      return (await environments.forLaunch(one)).env;
    };
    const write = (path: string, text: string) => () => writeFileSync(join(HOME, path), `${text}\n`);

    expect(await prepared(environments, one)).toMatchObject({ KEY: "old", PLACE: one });
    expect((await environments.forLaunch(two)).env.PLACE).toBe(two);
    expect((await after(write("keys/inner", set("KEY", "new")))).KEY).toBe("new");
    expect((await after(write("optional", set("OPTIONAL", "1")))).OPTIONAL).toBe("1");
    expect((await after(write("parts/b", set("B", "1")))).B).toBe("1");
    expect((await after(() => rmSync(join(HOME, "optional")))).OPTIONAL).toBeUndefined();
    expect((await after(write(file, set("KEY", "only")))).KEY).toBe("only");
  });

  test.for(shells.slice(0, 1))("is not read ahead again if it cannot be traced", async ({ name, file }) => {
    const base = homeWith({ [file]: 'echo run >> "$HOME/runs"; cd "$HOME"; . ./more', more: "export KEY=1" });
    const environments = new Environments({ ...base, SHELL: findExecutable(name, process.env.PATH)! }, {}, ADAPTERS);
    const runs = (): string => readFileSync(join(base.HOME, "runs"), "utf8");
    await environments.prepare(base.HOME);
    const afterFirst = runs();
    await environments.prepare(base.HOME);
    expect(runs()).toBe(afterFirst);
    expect((await environments.forLaunch(base.HOME)).env.KEY).toBe("1");
  });

  test.for(shells.slice(0, 1))("is not used once it is old, and never stands for an .envrc", async ({ name, file }) => {
    const base = { ...homeWith({ [file]: "export READING=$$", "app/file": "" }), PATH: process.env.PATH! };
    const cwd = join(base.HOME, "app");
    const environments = new Environments({ ...base, SHELL: findExecutable(name, base.PATH)! }, {}, ADAPTERS);
    const { READING } = await prepared(environments, cwd);
    if (findExecutable("direnv", base.PATH)) {
      writeFileSync(join(cwd, ".envrc"), "export OF_APP=1\n");
      await runProgram({ argv: ["direnv", "allow"], cwd, env: base });
      expect((await environments.forLaunch(cwd)).env.OF_APP).toBe("1");
    }
    vi.setSystemTime(Date.now() + 31_000);
    onTestFinished(() => void vi.useRealTimers());
    expect((await environments.forLaunch(cwd)).env.READING).not.toBe(READING);
  });

  test.for([
    "set +x; . ~/keys/key",
    "cd ~/keys; . ./key",
    "PATH=~/keys:$PATH; . key",
    "export ENV=~/keys/key; exec /bin/sh -i",
  ])("is not used if `%s` hides what it reads", async (profile) => {
    const base = homeWith({ ".profile": profile, "keys/key": "export KEY=1" });
    const { env, sources } = await readProfile(base, base.HOME, { withSources: true });
    expect([env.KEY, sources]).toEqual(["1", undefined]);
  });
});

describe("the shell that starts the daemon", () => {
  test("passes on cloud credentials only for an agent that runs on that cloud", async () => {
    const shell = { ...homeWith({}), AWS_PROFILE: "prod", GOOGLE_APPLICATION_CREDENTIALS: "/k", GOOGLE_SECRET: "s" };
    const cloudNames = async (more: object) =>
      Object.keys(await passedOn({ ...shell, ...more }, ADAPTERS)).filter((name) => /^(AWS|GOOGLE_[AS])/.test(name));
    expect(await cloudNames({})).toEqual([]);
    expect(await cloudNames({ CLAUDE_CODE_USE_BEDROCK: "1" })).toEqual(["AWS_PROFILE"]);
    expect(await cloudNames({ GOOGLE_GENAI_USE_VERTEXAI: "true" })).toEqual(["GOOGLE_APPLICATION_CREDENTIALS"]);
  });

  test("does not hold on to a key that the profile has changed or dropped since", async () => {
    const base = homeWith({ ".profile": "export ANTHROPIC_API_KEY=old OPENAI_API_KEY=old GEMINI_API_KEY=old" });
    const shell = { ...base, ANTHROPIC_API_KEY: "old", OPENAI_API_KEY: "old", GEMINI_API_KEY: "by hand" };
    const environments = new Environments(shell, {}, ADAPTERS);
    const keysAfter = async (profile: string): Promise<unknown[]> => {
      writeFileSync(join(base.HOME, ".profile"), profile);
      const { env } = await environments.forLaunch(base.HOME);
      return [env.ANTHROPIC_API_KEY, env.OPENAI_API_KEY, env.GEMINI_API_KEY];
    };
    await environments.recent();
    expect(await keysAfter("export ANTHROPIC_API_KEY=new GEMINI_API_KEY=new")).toEqual(["new", undefined, "by hand"]);
    expect(await keysAfter("exit 3")).toEqual(["old", "old", "by hand"]);
  });

  test("keeps its project's programs off the PATH", async () => {
    const PATH = "/a/.venv/bin:/a/node_modules/.bin:./bin:/tools/node_modules/.bin:/usr/bin";
    const shell = { ...homeWith({}), PATH, VIRTUAL_ENV: "/a/.venv", npm_config_local_prefix: "/a" };
    expect((await passedOn(shell, ADAPTERS)).PATH).toBe("/tools/node_modules/.bin:/usr/bin");
  });

  test("does not put its version of a tool before the profile's", () => {
    expect(profilePath("/node22:/usr/bin:/late", "/node18:/late:/usr/bin")).toBe("/node22:/node18:/usr/bin:/late");
  });
});

test.for([
  ["https://gateway.example.com:8443/anthropic/v1", true],
  ["https://me:secret@gateway.example.com", false],
  ["https://gateway.example.com/?key=secret", false],
  ["https://gateway.example.com/v1/8f3a9c1d7e5b/anthropic", false],
] as const)("a provider's address %s is stored: %s", async ([url, isStored]) => {
  const pin = await pinOf(claude!, {
    ...homeWith({}),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "secret",
    OTHER: "1",
  });
  expect(pin).toEqual({
    ANTHROPIC_BASE_URL: { digest: expect.any(String), value: isStored ? url : undefined },
    ANTHROPIC_API_KEY: { digest: expect.any(String) },
  });
});

test("the command that upgrades an agent is that of whatever installed it", () => {
  const { HOME } = homeWith({ "Caskroom/codex/0.1/codex": "", "share/claude/versions/2.1.1": "" });
  symlinkSync(join(HOME, "Caskroom/codex/0.1/codex"), join(HOME, "codex"));
  expect(upgradeCommand(codex!.releases!, join(HOME, "codex"))).toBe("brew upgrade codex");
  expect(upgradeCommand(claude!.releases!, join(HOME, "share/claude/versions/2.1.1"))).toBe("claude update");
});

test("a daemon that cron starts reads the profile of the user's own shell", () => {
  expect(usersShell({ SHELL: "/bin/sh" })).toBe(userInfo().shell);
  expect(usersShell({ SHELL: "/bin/sh", TERM: "xterm" })).toBe("/bin/sh");
  expect(usersShell({ SHELL: "/opt/fish" })).toBe("/opt/fish");
});

describe("a job with no terminal", () => {
  const bedrock = "CLAUDE_CODE_USE_BEDROCK=1 AWS_SESSION_TOKEN=token HTTPS_PROXY=http://proxy.invalid";
  const others = "DB_PASSWORD=secret SSH_AUTH_SOCK=/agent OPENAI_API_KEY=key";
  const withSignIn = (profile: string, own = {}) => {
    const home = homeWith({ ".profile": profile });
    const env = { ...home, ...own };
    return { env, given: new Environments(home, {}, ADAPTERS).withSignIn(claude!, home.HOME, { env }) };
  };

  test("gets its agent's sign-in from the profile, and no other secret", async () => {
    const { env, given } = withSignIn(`export ${bedrock} ${others}`);
    const added = Object.fromEntries(bedrock.split(" ").map((pair) => pair.split("=")));
    expect((await given).env).toEqual({ ...env, ...added });
  });

  test.for(["ANTHROPIC_API_KEY", "ANTHROPIC_PROFILE", "AWS_PROFILE", "CLAUDE_CONFIG_DIR", "HOME"])(
    "gets nothing if it sets %s itself",
    async (name) => {
      const { env, given } = withSignIn(`export ${bedrock}`, { [name]: "/own" });
      expect((await given).env).toEqual(env);
    },
  );

  test("hears of a profile that cannot be read", async () => {
    expect((await withSignIn("exit 3").given).problem).toContain("status 3");
  });
});
