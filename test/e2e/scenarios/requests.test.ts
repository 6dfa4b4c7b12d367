import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { statusLabel, usersWords } from "../../../src/protocol/tool-text.ts";
import { ACP_AGENTS } from "../../support/agents.ts";
import type { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { waitFor } from "../../support/world.ts";

const QUESTIONS = [
  { header: "Sizes", question: "Which sizes?", options: ["Small", "Medium", "Large"], multiple: true },
  { header: "Colour", question: "Which colour?", options: ["Red", "Blue"] },
];

eachAgent(
  ({ agent, world, start, shared }) => {
    const { deniesTheRest, lacksPlans, hasNoUi, lacksQuestions } = FACTS[agent];
    const answer = (id: string, option: string, text?: string) => world().api.answer(id, { option, text });
    /** All that the model has been told by the user or by tools, in its newest call. */
    const told = (): string =>
      JSON.stringify([world().model.requests.at(-1)?.prompts, world().model.requests.at(-1)?.toolResults]);
    const settled = async (chat: Chat): Promise<void> => {
      await chat.until("idle");
      expect(await chat.requests()).toEqual([]);
    };

    /** What the chat shows of the user's decisions and words. */
    const decisions = async (chat: Chat): Promise<string> =>
      (await chat.items())
        .flatMap((item) =>
          item.kind === "tool" ? [statusLabel(item), usersWords(item)] : item.kind === "user" && item.text,
        )
        .filter(Boolean)
        .join("\n");

    test("text-at-dialog: a message sent at an approval approves nothing and waits", async () => {
      const chat = await shared();
      await chat.send("run:touch waited");
      const request = await chat.request("approval");
      const message = await chat.send("no, wait");
      expect(message).toMatchObject({ state: "queued", reason: expect.stringContaining("request") });
      expect((await world().tmux.screens()).join()).not.toContain("no, wait");
      await answer(request.id, "deny");
      await chat.message(message, "delivered");
      await waitFor("the model to get it", () => chat.modelSaw("no, wait"));
      await settled(chat);
      expect(chat.has("waited")).toBe(false);
    });

    test("three-approvals: allow, deny, allow, with a double tap on the first", async () => {
      const chat = await shared();
      await chat.send("runs:touch one|touch two|touch three");
      const first = await chat.request("approval", "touch one");
      const taps = await Promise.allSettled([answer(first.id, "allow"), answer(first.id, "allow")]);
      expect(taps.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"]);
      await expect(answer(first.id, "allow")).rejects.toMatchObject({ code: "already_answered" });
      await answer((await chat.request("approval", "touch two")).id, "deny");

      // An agent either asks about the third or cancels it with the denied one.
      const third = await waitFor("the third call to ask or to end", async () => {
        // One that denies the rest has asked already, and withdraws that a moment later.
        const open = deniesTheRest ? [] : await chat.requests();
        const request = open.find(({ tool }) => tool?.summary.includes("touch three"));
        return (
          request ??
          (await chat.items()).find(
            (item) => item.kind === "tool" && item.summary.includes("three") && item.status !== "running",
          )
        );
      });
      const asked = third.kind === "approval";
      if (asked) await answer(third.id, "allow");
      await settled(chat);
      const tools = await Promise.all(["touch one", "touch two", "touch three"].map((text) => chat.tool(text)));
      expect(tools).toMatchObject([
        { status: "done" },
        { status: "denied" },
        { status: asked ? "done" : deniesTheRest ? "denied" : "cancelled" },
      ]);
      expect(["one", "two", "three"].map((file) => chat.has(file))).toEqual([true, false, asked]);
    });

    test.skipIf(hasNoUi)(
      "desk-first: an answer at the desk clears the request, and the stale tap presses no key",
      async () => {
        const chat = await shared();
        const desk = await chat.desk();
        await chat.send("run:touch desk; until test -e go; do sleep 0.1; done");
        const request = await chat.request("approval");
        await desk.approve();
        // While the command still runs, so that its end cannot be what clears the request.
        await waitFor("the request to clear", async () => chat.has("desk") && (await chat.requests()).length === 0);
        await expect(answer(request.id, "deny")).rejects.toMatchObject({ code: "already_answered" });
        world().sandbox.writeFile(join(chat.cwd, "go"), "");
        expect(await chat.tool("touch desk")).toMatchObject({ status: "done" });
        await settled(chat);
        await chat.say("no stray key");
        expect(chat.modelSaw("say:no stray key")).toBeDefined();
        await desk.close();
      },
    );

    test("a denial's reason reaches the model, ahead of the queue", async () => {
      const chat = await shared();
      await chat.send("run:touch refused");
      const request = await chat.request("approval");
      await chat.send("say:queued behind it");
      await answer(request.id, "deny", "use the other folder");
      await chat.replied("queued behind it");
      const heard = world().model.requests.map(({ prompts, toolResults }) => JSON.stringify([prompts, toolResults]));
      const firstWith = (text: string): number => heard.findIndex((call) => call.includes(text));
      expect(firstWith("use the other folder")).toBeGreaterThan(0);
      expect(firstWith("use the other folder")).toBeLessThan(firstWith("queued behind it"));
      await settled(chat);
      expect(chat.has("refused")).toBe(false);
      expect(await decisions(chat)).toMatch(/^denied\n(.*My reason: )?use the other folder$/m);
    });

    test("a long command is shown whole", async () => {
      const chat = await shared();
      const command = `touch ${Array.from({ length: 700 }, (_, index) => `f${index}`).join(" ")}`;
      await chat.send(`run:${command}`);
      const request = await chat.request("approval");
      expect(request.tool?.input).toContain(command);
      await answer(request.id, "allow");
      await waitFor("the command to run", () => chat.has("f699"));
      await settled(chat);
    });

    test("a subagent's approval is a request too", async () => {
      const chat = await shared();
      await chat.send("sub:run:touch from-child; sleep 1; touch child-done");
      const request = await chat.request("approval", "touch from-child");
      expect(request.subagent).toBeTruthy();
      await answer(request.id, "allow");
      await waitFor("the subagent's command to run", () => chat.has("child-done"));
      await waitFor("the subagent to go on", () => world().model.subagentRequests.at(-1)?.toolResults.length);
      await settled(chat);
    });

    test.skipIf(hasNoUi)(
      "a subagent's approval shows at an attached desk, and can still be answered from afar",
      async () => {
        const chat = await shared();
        const desk = await chat.desk();
        await chat.send("sub:run:touch seen-child");
        await desk.waitFor(/1\. Yes|Allow once/);
        await answer((await chat.request("approval", "touch seen-child")).id, "allow");
        await waitFor("the subagent's command to run", () => chat.has("seen-child"));
        await settled(chat);
        await desk.close();
      },
    );

    test("an edit shows its diff, and allowing it for the session stops the asking and saves nothing", async () => {
      const chat = await start({ permissionMode: "ask" });
      await chat.send("write:notes.txt");
      const request = await chat.request("approval");
      expect(request.tool).toMatchObject({
        summary: expect.stringContaining("notes.txt"),
        diff: expect.stringContaining("+hello"),
      });
      await answer(request.id, "allow");
      await chat.replied("done");
      expect(readFileSync(join(chat.cwd, "notes.txt"), "utf8")).toBe("hello\n");

      await chat.send("run:mktemp ran.XXXXXX");
      await answer((await chat.request("approval")).id, "allow-session");
      await chat.send("run:mktemp ran.XXXXXX");
      await waitFor("two runs", async () => (await chat.texts("assistant")).length === 3);
      const status = await world().sandbox.output(["git", "status", "--porcelain", "--ignored"], { cwd: chat.cwd });
      expect(
        status
          .trim()
          .split("\n")
          .map((line) => line.slice(3, 7)),
      ).toEqual(["note", "ran.", "ran."]);
    });

    test.skipIf(lacksQuestions)("own-words: the model gets exactly the choices and the text", async () => {
      const chat = await shared();
      await chat.send(`ask:${JSON.stringify(QUESTIONS)}`);
      const { id, questions } = await chat.request("question");
      expect(questions?.map(({ text, choices }) => [text, choices.map(({ label }) => label)])).toEqual(
        QUESTIONS.map((asked) => [asked.question, asked.options]),
      );
      const submit = (answers: { choices: string[]; text?: string }[]) =>
        world().api.answer(id, { option: "submit", answers });
      await expect(submit([{ choices: ["Huge"] }, { choices: ["Red"] }])).rejects.toMatchObject({
        code: "bad_request",
      });
      await submit([{ choices: ["Small", "Large"] }, { choices: [], text: "sea green, 2 shades" }]);
      const given = await waitFor("the answers", () => {
        const { prompts = [], toolResults = [], body } = world().model.requests.at(-1) ?? {};
        return (
          JSON.stringify(body).includes("sea green") &&
          [...prompts, ...toolResults].findLast((text) => text.includes("sea green"))
        );
      });
      expect(given).toMatch(/Small, Large.*sea green, 2 shades/s);
      expect(given).not.toMatch(/Medium|Red|Blue/);
      await settled(chat);
      expect(await decisions(chat)).toMatch(/^(Which sizes\? )?Small, Large\n(Which colour\? )?sea green, 2 shades$/m);
    });

    test.skipIf(lacksQuestions)("one question, one choice, from the command line", async () => {
      const chat = await shared();
      await chat.send("ask");
      const { id } = await chat.request("question");
      expect((await world().cli(["inbox"])).stdout).toMatch(/Which colour\?[^]*Red[^]*Blue/);
      expect((await world().cli(["answer", id.slice(0, 8), "Blue"])).code).toBe(0);
      await waitFor("the answer", () => /Blue/.test(told()));
      await settled(chat);
    });

    test.skipIf(lacksQuestions)("a multi-select takes choices and text together", async () => {
      const chat = await shared();
      await chat.send(`ask:${JSON.stringify(QUESTIONS.slice(0, 1))}`);
      await world().api.answer((await chat.request("question")).id, {
        option: "submit",
        answers: [{ choices: ["Medium"], text: "and tiny" }],
      });
      await waitFor("the answer", () => /Medium, and tiny/.test(told()));
      await settled(chat);
    });

    test.skipIf(lacksPlans)(
      "a plan can be sent back, then approved; a question in plan mode is answered too",
      async () => {
        const chat = await start({ permissionMode: "plan" });
        await chat.send("ask");
        await world().api.answer((await chat.request("question")).id, {
          option: "submit",
          answers: [{ choices: ["Blue"] }],
        });
        await waitFor("the answer", () => /Blue/.test(told()));

        await chat.send("plan:Step one of the first plan");
        const first = await chat.request("plan", "Step one of the first plan");
        await expect(answer(first.id, "revise")).rejects.toMatchObject({ code: "bad_request" });
        await answer(first.id, "revise", "add some tests");
        await waitFor("the feedback", () => told().includes("add some tests"));
        await settled(chat);
        expect((await chat.session()).permissionMode).toBe("plan");

        await chat.send("plan:A better plan");
        const queued = await chat.send("say:after the plan");
        const better = await chat.request("plan", "A better plan");
        await chat.message(queued, "queued");
        await answer(better.id, "approve");
        await chat.replied("after the plan");
        await chat.sessionWhere(
          "plan mode to end",
          ({ permissionMode, state }) => permissionMode === "ask" && state === "idle",
        );
        // Codex's plan is a reply and no call, and its UI words the approval.
        const verdicts =
          agent === "codex" ? /^add some tests\n.*^Implement the plan/ms : /^sent back\nadd some tests\n.*^approved$/ms;
        expect(await decisions(chat)).toMatch(/^answered\nBlue$/m);
        expect(await decisions(chat)).toMatch(verdicts);
        expect((await world().cli(["show", chat.id])).stdout).toMatch(/^> Blue$.*^> add some tests$/ms);
        expect((await world().cli(["export", chat.id])).stdout).toMatch(
          /## You\n\n> Blue\n.*## You\n\n> add some tests\n/s,
        );

        await world().api.configure(chat.id, { permissionMode: "plan" });
        await chat.send("plan:A plan that is stopped");
        await chat.request("plan", "A plan that is stopped");
        await world().api.interrupt(chat.id);
        await settled(chat);
      },
    );
  },
  { also: ["opencode", ...ACP_AGENTS] },
);
