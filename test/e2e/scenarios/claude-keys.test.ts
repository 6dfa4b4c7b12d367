// Claude Code under the user's own keybindings.json.
import { join } from "node:path";
import { expect, test } from "vitest";
import { IS_FULL, variants } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { sharedWorld } from "../../support/shared-world.ts";

const world = sharedWorld({ agents: ["claude"] });

function bind(contexts: Record<string, Record<string, string | null>>): void {
  const bindings = Object.entries(contexts).map(([context, keys]) => ({ context, bindings: keys }));
  world().sandbox.writeFile(join(world().home, ".claude", "keybindings.json"), JSON.stringify({ bindings }));
}

test.each(variants(["meta+enter", "shift+enter", "ctrl+x s", "ctrl+x enter"]))(
  "with Enter as a new line and %s to send, a message is sent once",
  async (chord) => {
    bind({ Chat: { enter: "chat:newline", ...(chord !== "ctrl+x enter" && { [chord]: "chat:submit" }) } });
    const chat = await Chat.start(world(), "claude");
    await chat.say("first");
    await chat.say("second");
    expect(chat.modelSaw("say:second")).toEqual(["say:first", "say:second"]);
    await chat.close();
  },
);

test.runIf(IS_FULL)("trust, a draft, the mode, the model and Stop all use the user's keys", async () => {
  bind({
    Chat: {
      "ctrl+s": "chat:newline",
      "meta+s": "chat:stash",
      "shift+tab": null,
      "ctrl+shift+m": "chat:cycleMode",
      escape: null,
    },
    Select: { down: null, enter: null, "meta+enter": "select:accept" },
    ModelPicker: { s: null, o: "modelPicker:thisSessionOnly" },
  });
  const cwd = await world().project(undefined, { trusted: false });
  const chat = await Chat.start(world(), "claude", { cwd, trust: true });
  await world().api.configure(chat.id, { permissionMode: "edit", model: "sonnet" });
  await chat.sessionWhere("the change", (now) => now.permissionMode === "edit" && now.model?.includes("sonnet"));

  const desk = await chat.desk();
  await desk.paste("my draft");
  await desk.waitFor("my draft");
  await chat.hold("keys");
  expect(chat.modelSaw("hold:keys")).toEqual(["hold:keys"]);
  await world().api.interrupt(chat.id);
  await chat.until("idle");
  await desk.waitFor(/❯.my draft/);
});
