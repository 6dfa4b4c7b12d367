// Reviews through the routes and the commands.
import { expect, test } from "vitest";
import { adapterConfig, defaultConfig } from "../../src/platform/config.ts";
import type { Review, ReviewBody } from "../../src/protocol/review.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { routeTable } from "../support/route-table.ts";
import { call } from "../support/wire.ts";
import { ABLE, BARE } from "./support/adapters.ts";
import { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

async function withAuthor() {
  const rig = await ServedRig.create({ files: { "README.md": "# Project\n" } });
  const chat = await rig.start();
  return {
    rig,
    chat,
    review: async (body: ReviewBody) => new Chat(rig, (await rig.api.reviews.start(chat.id, body)).sessionId),
    promptWith: (words: string) => rig.prompts.findLast((prompt) => prompt.includes(words)),
  };
}

test("two run at once, keep their marks through a restart, and each one's findings go back once", async () => {
  const { rig, chat, review, promptWith } = await withAuthor();
  const { api } = rig;
  await chat.say("#say:first");
  await chat.say("#say:second");
  const [first, second] = (await chat.items()).filter(({ kind }) => kind === "assistant");
  rig.project.write({ "README.md": "# Changed\n" });
  const ofReply = { id: "one", subject: "reply", item: first!.id, instructions: "#hold #say:flawed" } as const;
  const [a, again, b] = await Promise.all([review(ofReply), review(ofReply), review({ instructions: "#hold diff" })]);
  expect(again.id).toBe(a.id);
  for (const reviewer of [a, b]) await reviewer.held();
  expect(promptWith("#say:flawed")).toMatch(/asked:\n```\n#say:first\n```.*```\nfirst\n```/s);
  expect(promptWith("#hold diff")).toMatch(/\+\+\+ b\/README.md\n.*\n-# Project\n\+# Changed\n/);
  expect(a.session).toMatchObject({ adapter: ABLE, reviewOf: chat.id, title: expect.stringMatching(/^Review: /) });
  await expect(api.reviews.sendBack(a.id)).rejects.toThrow("Wait for the reviewer");

  const { agent } = a;
  await rig.crash(() => (agent.goOn(), rig.clock.pass(100)));
  await rig.until("the findings", () => rig.work.reviews.get(a.id).state === "done");
  expect(await api.reviews.get(a.id)).toMatchObject({ afterItem: first!.id, sent: false });
  expect(await api.reviews.get(b.id)).toMatchObject({ afterItem: second!.id, state: "working" });
  expect(await printed(rig, ["show", chat.id])).toMatch(
    /\nfirst\n\nReview \w+ of the reply, by able-agent: done.*\nsecond\n\nReview \w+ of the diff, by able-agent: working/s,
  );

  await Promise.all([api.reviews.sendBack(a.id), printed(rig, ["review", "send", a.id.slice(0, 8)])]);
  await rig.until("the findings to go back", () => promptWith("Able reviewed your reply"));
  await chat.say("after the findings");
  expect(await chat.heard("flawed")).toBe(1);
  await api.interrupt(b.id);
  await rig.until("the other to stop", () => rig.work.reviews.get(b.id).state === "stopped");
  const listed = await json<Review[]>(rig, ["review", "list", chat.id]);
  expect(listed.map(({ sent, state }) => `${state} ${sent}`).toSorted()).toEqual(["done true", "stopped false"]);
});

test("`codetap review` prints the findings, and says why there are none", async () => {
  const { rig, chat, promptWith } = await withAuthor();
  await rig.api.close(chat.id);
  const review = ["review", chat.id.slice(0, 8)];
  expect(await refusal(rig, 1, review)).toContain("no changes to review");
  expect(await refusal(rig, 1, [...review, "--reply"])).toContain("no reply to review");
  expect(await refusal(rig, 1, [...review, "--base", "nowhere"])).toContain('no branch or commit "nowhere"');
  expect(await refusal(rig, 2, [...review, "--reply", "--base", "main"])).toContain("--base");
  expect(await refusal(rig, 1, ["review", "show", chat.id])).toContain("is not a review");

  rig.project.write({ "new.txt": "committed\n" });
  rig.project.commitAll();
  const since = [...review, "--base", "HEAD~1", "--wait"];
  expect(await printed(rig, [...since, "#say:Sound"])).toBe("Sound\n");
  expect(promptWith("#say:Sound")).toContain("+++ b/new.txt\n@@ -0,0 +1 @@\n+committed");
  expect((await rig.api.projects()).find(({ path }) => path === rig.project.root)?.adapter).toBe(BARE);
  expect(await refusal(rig, 1, [...since, "#fail"])).toMatch(/no findings.*The model is overloaded/s);
});

test("a reviewer that is not installed is named, and leaves no review behind", async () => {
  const config = { adapters: { [ABLE]: { ...adapterConfig(defaultConfig(), ABLE), binary: "no-such-agent" } } };
  const rig = await ServedRig.create({ config, files: { "README.md": "# Project\n" } });
  const chat = await rig.start();
  rig.project.write({ "README.md": "# Changed\n" });
  expect(await refusal(rig, 1, ["review", chat.id, "--adapter", ABLE])).toContain("Able was not found");
  expect(await rig.api.reviews.of(chat.id)).toEqual([]);
});

test("a reviewer's token is refused on every route that changes something, and an agent reaches only its own work", async () => {
  const { rig, chat, review } = await withAuthor();
  rig.project.write({ "new.txt": "new\n" });
  const reviewer = await review({ instructions: "#hold" });
  const token = rig.tokenOf(reviewer);

  const changing = (await routeTable()).filter(
    ({ name, takes }) => takes.includes("launch") && !/^(GET|HEAD) |^POST \/api\/hooks\//.test(name),
  );
  expect(changing.map(({ name }) => name)).toContain("POST /api/tools/:name");
  for (const { name } of changing) {
    const reply = await call(rig, name.replace(/:\w+/g, reviewer.id), { token });
    expect([reply.status, reply.text], name).toEqual([403, expect.stringContaining("A reviewer can change nothing")]);
  }
  await expect(rig.apiWith(token).items(chat.id)).rejects.toMatchObject({ code: "forbidden" });

  const agent = rig.apiWith(rig.tokenOf(chat));
  await expect(agent.reviews.start(reviewer.id)).rejects.toMatchObject({ code: "forbidden" });
  await expect(agent.reviews.sendBack(reviewer.id)).rejects.toMatchObject({ code: "forbidden" });
});
