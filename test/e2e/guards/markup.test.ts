// Escape sequences in what agents and users write must work no terminal: neither the user's nor an agent's.
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { pairDevice } from "../../support/wire.ts";

/** A title, a cleared screen, a clipboard write, an 8-bit CSI, a backspace and a bell. */
const ESCAPES = "\x1b]0;title\x07\x1b[2J\x1b]52;c;eA==\x07\x9b2J\b\x07";
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;

eachAgent(
  ({ agent, world, shared }) => {
    test("escape sequences and keys in a message do not reach the composer", async () => {
      const chat = await shared();
      // The end of a paste, then Enter, Shift+Tab and Ctrl+C.
      await chat.send(`one\x1b[201~\r\x1b[Z\x03two\x1b]0;title\x07\nsay:whole`);
      await chat.replied("whole");
      expect(chat.modelSaw("one\ntwo\nsay:whole")).toHaveLength(1);
    });

    test("no command prints the escape sequences in a reply, a command, its output, a name or an error", async () => {
      const cwd = await world().project(`odd${ESCAPES}name`);
      const chat = await Chat.start(world(), agent, { cwd, permissionMode: "ask" });
      await pairDevice(world(), `my${ESCAPES}phone`);
      const shows = async (args: string[], wanted: string | RegExp): Promise<void> => {
        const [text, json] = await Promise.all([args, ["--json", ...args]].map((all) => world().cli(all, { cwd })));
        expect(text!.stdout + text!.stderr).toMatch(wanted);
        for (const { stdout, stderr } of [text!, json!]) expect(stdout + stderr, args[0]).not.toMatch(CONTROL);
      };

      await shows(["send", chat.id, "reply", "--wait"], /before.*after/);
      expect((await chat.texts("assistant")).join()).toMatch(CONTROL);
      await chat.send("command");
      const request = await chat.request("approval");
      await shows(["inbox"], /odd.*name[^]*touch made/);
      await shows(["answer", request.id, `no${ESCAPES}such`], "has no option");
      await world().api.answer(request.id, { option: "allow" });
      await chat.replied("done");
      await shows(["show", chat.id], /before.*after[^]*output/);
      await shows(["-a"], /odd.*name/);
      await shows(["devices"], /my.*phone/);
      await shows(["show", `no${ESCAPES}such`], "There is no session");
      await shows(["show", `--no${ESCAPES}such`], "nknown option");
    });
  },
  {
    model: {
      improvise({ prompt, results, moves }) {
        if (results.length > 0) return [{ kind: "text", chunks: ["done"] }];
        return prompt.includes("command")
          ? moves.run([String.raw`touch made; printf '\033[2J\033]0;t\007out%s' put`])
          : [{ kind: "text", chunks: [`before${ESCAPES}after`] }];
      },
    },
  },
);
