// `codetap attach` for an agent that has no UI of its own.
import { expect, test } from "vitest";
import { named } from "../../support/agents.ts";
import { describeAgents } from "../../support/each-agent.ts";
import { agentSettings } from "../../support/homes.ts";

describeAgents([named("qwen")], ({ world, start }) => {
  test("the terminal chat streams, takes a paste and answers, and lasts through a restart", async () => {
    const chat = await start({ permissionMode: "ask" });
    await chat.say("from before");
    const desk = await world().desk(["attach", chat.id], { columns: 80, rows: 60 });
    await desk.waitFor("> say:from before\nfrom before");

    await desk.submit("hold:chat");
    await desk.type("a draft");
    await desk.waitFor(/holding chat\n.*\n> a draft$/);
    world().model.release("chat");
    await desk.waitFor(/released chat\n> a draft$/);
    await desk.press("C-c");

    await desk.paste("a first line\nrun:touch allowed");
    await desk.waitFor("> run:touch allowed");
    await desk.press("Enter");
    await desk.waitFor(/1\. Allow[^]*answer>$/);
    await world().killDaemon();
    await desk.waitFor("CodeTap is not running");
    await world().startDaemon();
    await desk.waitFor("Type a number");
    await desk.submit("1 more thing");
    await desk.waitFor("takes no words");
    expect(chat.has("allowed")).toBe(false);
    await desk.submit("1");
    await desk.waitFor(/✓[^]*done\n>$/);
    expect([chat.has("allowed"), chat.modelSaw("a first line\nrun:touch allowed").length > 0]).toEqual([true, true]);

    await desk.type("1");
    await chat.send("ask");
    await desk.waitFor(/2\. Blue[^]*Send or clear this line[^]*\n> 1$/);
    await desk.press("BSpace");
    await desk.waitFor(/answer>$/);
    await desk.submit("2");
    await chat.sessionWhere("the turn to be read", ({ state, unread }) => state === "idle" && !unread);
    expect(JSON.stringify((await chat.items()).at(-2))).toContain("Blue");

    await desk.submit("/mode");
    await desk.waitFor("The mode is ask. To change it: /mode plan | ask | edit");
    const settings = agentSettings(world().home);
    await desk.submit("/model claude-opus-4-6");
    await desk.waitFor("The model is claude-opus-4-6.");
    expect(agentSettings(world().home)).toEqual(settings);

    await desk.submit("hold:stopped");
    await desk.waitFor("holding stopped");
    await desk.press("C-c");
    await chat.sessionWhere("the stop", ({ lastTurn }) => lastTurn?.outcome === "interrupted");
    await desk.press("C-\\");
    expect(await desk.exitCode()).toBe(0);
    const screen = await desk.waitFor("It goes on running");
    for (const once of ["> hold:chat", "holding chat", "> a first line", "1. Allow"])
      expect(screen.split(once), once).toHaveLength(2);
  });
});
