// acp-agent.mjs [FAULT]: a small ACP agent for what the real ones cannot be made to do. The first word of a prompt decides.
import { existsSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { agent, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";

const [fault] = process.argv.slice(2);
const MODES = ["careful", "plan", "yolo"].map((id) => ({ id, name: id }));
const MODELS = ["small", "very large"].map((modelId) => ({ modelId, name: modelId }));
const now = { mode: "careful", model: "small" };
const offer = () => ({
  modes: { currentModeId: now.mode, availableModes: MODES },
  models: { currentModelId: now.model, availableModels: MODELS },
});

/** @param {string} file */
async function untilThereIs(file) {
  while (!existsSync(file)) await sleep(10);
}

if (fault === "noisy") process.stdout.write('Welcome!\n{"level":"info"}\nLoading...');

agent()
  .onRequest("initialize", () => ({
    protocolVersion: fault === "future" ? 7 : 1,
    agentCapabilities: { loadSession: fault !== "forgetful" },
    authMethods: [{ id: "login", name: "Log in", description: "Run `toy login`" }],
  }))
  .onRequest("session/new", () => {
    if (fault === "signed-out") throw RequestError.authRequired();
    return { sessionId: "1", ...offer() };
  })
  .onRequest("session/load", async ({ client }) => {
    const content = /** @type {const} */ ({ type: "text", text: "the past again" });
    await client.notify("session/update", {
      sessionId: "1",
      update: { sessionUpdate: "agent_message_chunk", content },
    });
    return offer();
  })
  .onRequest("session/set_mode", ({ params }) => void (now.mode = params.modeId))
  .onRequest(
    "session/set_model",
    (params) => /** @type {{modelId: string}} */ (params),
    ({ params }) => ({ model: (now.model = params.modelId) }),
  )
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    /** @param {import("@agentclientprotocol/sdk").SessionUpdate} update */
    const tell = (update) => client.notify("session/update", { sessionId, update });
    /** @param {string} text */
    const say = (text) => tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    const text = prompt.map((block) => (block.type === "text" ? block.text : "")).join("");
    const [verb, word = ""] = text.split(/\s/);
    if (fault === "noisy") process.stdout.write("debug: got a prompt\n");
    if (verb === "wait" || verb === "die") {
      await say("so far");
      await untilThereIs(word);
    }
    if (verb === "die") {
      process.stderr.write("out of memory\n");
      process.exit(3);
    }
    if (verb === "touch" || verb === "make") {
      const rawInput = verb === "make" ? { command: text } : undefined;
      const toolCall = /** @type {const} */ ({ toolCallId: "same", title: text, kind: "execute", rawInput });
      const { outcome } = await client.request("session/request_permission", {
        sessionId,
        toolCall,
        options: [
          { optionId: "a", name: "Always", kind: "allow_always" },
          { optionId: "y", name: "Yes", kind: "allow_once" },
        ],
      });
      if (outcome.outcome === "cancelled") return { stopReason: "end_turn" };
      writeFileSync(word, outcome.optionId);
      await tell({ sessionUpdate: "tool_call_update", toolCallId: "same", status: "completed" });
    }
    if (verb === "form") {
      const properties = /** @type {const} */ ({ size: { type: "integer" }, sure: { type: "boolean" } });
      const form = /** @type {const} */ ({
        sessionId,
        mode: "form",
        message: "Fill in",
        requestedSchema: { properties },
      });
      await say(JSON.stringify(await client.request("elicitation/create", form)));
    } else await say(verb === "settings" ? `${now.mode}, ${now.model}, ${process.env.NODE_OPTIONS}` : ` did ${text}`);
    if (verb === "later") void untilThereIs(word).then(() => say("unprompted"));
    return { stopReason: verb === "long" ? "max_tokens" : "end_turn" };
  })
  .connect(
    ndJsonStream(
      Writable.toWeb(process.stdout),
      /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(process.stdin)),
    ),
  );
