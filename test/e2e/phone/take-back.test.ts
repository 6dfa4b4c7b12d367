// Taking an agent's work back from the phone, for each real CLI, in a lived-in home and a realistic repository.
import { describe, expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { SUBMIT_KEY } from "../../support/lived-in.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { allowedTurn } from "../../support/trim.ts";
import { MATRIX, waitFor } from "../../support/world.ts";

const DAMAGE =
  "find packages/web draft.txt -delete; echo broken | tee assets/logo.png vendor/lib/lib.txt README.md junk.txt";

const phones = sharedPhones();

describe.each(MATRIX)("$displayName", ({ id: agent }) => {
  const world = sharedWorld({ agents: [agent], livedIn: true });

  test("a shell command's damage is restored byte for byte, that is undone, and a fork starts from before it", async () => {
    const cwd = await world().monorepo();
    const { sandbox, model } = world();
    const find = "find . -name .git -prune -o -type f -exec cksum {} + | sort";
    const disk = (folder = cwd): Promise<string> => sandbox.output(["sh", "-c", find], { cwd: folder });
    const timesTold = (): number => JSON.stringify(model.requests.at(-1)?.body).split("The user took back").length - 1;
    const chat = await Chat.start(world(), agent, { cwd });
    const phone = await phones.inChat(chat);
    const { page } = phone;
    const lines = page.getByRole("button", { name: /^Finished in/ });
    const mark = page.getByRole("article", { name: "Restore" });
    await chat.say("first");
    sandbox.writeFile(`${cwd}/draft.txt`, "not committed\r\n");
    const whole = await disk();

    await allowedTurn(chat, `run:${DAMAGE}`);
    const damaged = await disk();
    expect(damaged).not.toBe(whole);
    await lines.filter({ hasText: "6 files" }).tap();
    await page.getByRole("button", { name: /^See its changes/ }).tap();
    await page.getByRole("article", { name: "vendor/lib/lib.txt" }).getByText("broken").waitFor();
    await phone.button("Restore…").tap();
    await phone.button("Restore 6 files").tap();
    await mark.waitFor();
    expect(await disk()).toBe(whole);

    // The agent hears of it also if the next prompt is typed at the desk, and such a turn has its checkpoints too.
    const desk = await chat.desk();
    await desk.submit("run:echo desk > desk.txt", SUBMIT_KEY);
    await phone.answer("Allow");
    await lines.filter({ hasText: "1 file" }).waitFor();
    expect(timesTold()).toBe(1);
    expect((await world().cli(["restore", chat.id])).stdout).toContain('Restored "desk.txt"');
    await chat.say("after");
    expect(timesTold()).toBe(2);
    expect(await chat.texts("user")).toEqual(["say:first", `run:${DAMAGE}`, "run:echo desk > desk.txt", "say:after"]);

    await phone.button("Undo", mark.first()).tap();
    await waitFor("the undo", async () => (await disk()) === damaged);
    await mark.getByText("That was undone").waitFor();

    // This fork ends where the prompt from the desk begins, and has the files as its last turn left them.
    await lines.filter({ hasText: "6 files" }).tap();
    await page.getByRole("dialog").getByText("Fork…").tap();
    await page.getByRole("radio", { name: "A worktree of its own" }).check();
    await phone.button("Fork").tap();
    await page.getByRole("link", { name: /^Forked from/ }).waitFor();
    await phone.send("say:branch");
    await expectTexts(phone.replies(), ["first", "done", "branch"]);
    const { prompts, body } = model.requests.findLast((one) => one.prompts.join().includes("say:branch"))!;
    expect(prompts.join()).toMatch(/say:first.*run:find packages.*say:branch/s);
    expect(JSON.stringify(body)).not.toMatch(/desk\.txt|say:after|The user took back/);
    const [site] = await world().api.forks.worktrees();
    const ignored = /^.*\/\.env(rc)?\n/gm;
    expect(await disk(site!.worktree)).toBe(damaged.replace(ignored, ""));
    expect(await disk()).toBe(damaged);
  });
});
