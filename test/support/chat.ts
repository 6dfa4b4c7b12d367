import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Item } from "../../src/protocol/item.ts";
import type { Message, MessageState } from "../../src/protocol/message.ts";
import type { OpenRequest } from "../../src/protocol/request.ts";
import type { Session, SessionState, StartBody } from "../../src/protocol/session.ts";
import type { Desk } from "./desk.ts";
import { type AnyAgentId, waitFor, type World } from "./world.ts";

/** One session, driven through the public routes. */
export class Chat {
  readonly world: World;
  readonly id: string;
  readonly cwd: string;

  constructor(world: World, id: string, cwd: string) {
    this.world = world;
    this.id = id;
    this.cwd = cwd;
  }

  /** Resolves as soon as the agent is launched. */
  static async launch(world: World, adapter: AnyAgentId, body: Partial<StartBody> = {}): Promise<Chat> {
    const cwd = body.cwd ?? (await world.project());
    const chat = new Chat(world, (await world.api.start({ ...body, cwd, adapter })).sessionId, cwd);
    // One round of `npm run test:versions` has someone at the desk of every session.
    if (process.env.TEST_DESK) await chat.#attach();
    return chat;
  }

  static async start(world: World, adapter: AnyAgentId, body: Partial<StartBody> = {}): Promise<Chat> {
    const chat = await Chat.launch(world, adapter, body);
    await chat.until("idle");
    return chat;
  }

  session(): Promise<Session> {
    return this.world.api.session(this.id);
  }

  async items(): Promise<Item[]> {
    return (await this.world.api.items(this.id, { limit: 500 })).items;
  }

  /** The saved texts of one kind. */
  async texts(kind: Item["kind"]): Promise<string[]> {
    return (await this.items()).flatMap((item) =>
      item.kind === kind && "text" in item && !item.provisional ? [item.text] : [],
    );
  }

  async requests(): Promise<OpenRequest[]> {
    return (await this.world.api.requests()).filter(({ sessionId }) => sessionId === this.id);
  }

  send(text: string): Promise<Message> {
    return this.world.api.send(this.id, { id: randomUUID(), text });
  }

  /** One whole turn whose reply is `word`. */
  async say(word: string): Promise<void> {
    await this.send(`say:${word}`);
    await this.replied(word);
  }

  /** Starts a turn that streams its first line and then waits for `model.release(name)`. */
  async hold(name: string): Promise<void> {
    await this.send(`hold:${name}`);
    await this.item(
      `the stream of ${name}`,
      (item) => item.kind === "assistant" && item.text.includes(`holding ${name}`),
    );
  }

  /** The reply is saved and the turn is over. */
  async replied(text: string): Promise<void> {
    await waitFor(`the reply "${text}"`, async () =>
      (await this.texts("assistant")).some((reply) => reply.includes(text)),
    );
    await this.until("idle");
  }

  until(state: SessionState): Promise<Session> {
    return this.sessionWhere(`the session to be ${state}`, (session) => session.state === state);
  }

  sessionWhere(what: string, test: (session: Session) => unknown): Promise<Session> {
    return waitFor(what, async () => {
      const session = await this.session();
      return Boolean(test(session)) && session;
    });
  }

  item(what: string, test: (item: Item) => unknown): Promise<Item> {
    return waitFor(what, async () => (await this.items()).findLast(test));
  }

  /** A saved tool call whose summary holds `text`, once it has ended. */
  tool(text: string): Promise<Item> {
    return this.item(
      `the tool call ${text} to end`,
      (item) => item.kind === "tool" && item.summary.includes(text) && item.status !== "running",
    );
  }

  request(kind: OpenRequest["kind"], holding = ""): Promise<OpenRequest> {
    return waitFor(`a request of kind ${kind} ${holding}`, async () => {
      return (await this.requests()).find(
        (request) => request.kind === kind && JSON.stringify(request).includes(holding),
      );
    });
  }

  message({ id }: Pick<Message, "id">, state: MessageState, reason = ""): Promise<Message> {
    return waitFor(`the message to be ${state} ${reason}`, async () => {
      const message = await this.world.api.message(this.id, id);
      return message.state === state && (message.reason ?? "").includes(reason) && message;
    });
  }

  /** Attaches a terminal, and waits for the agent's UI to be on it. */
  async desk(): Promise<Desk> {
    const desk = await this.#attach();
    if (!(await this.session()).hasTerminal) return desk;
    // Where Codex draws no rules, its composer is the sign. OpenCode's has a lower edge.
    await desk.waitFor(/─{110}|▀{60}|^› .*\n\n +\S/m);
    return desk;
  }

  has(file: string): boolean {
    return existsSync(join(this.cwd, file));
  }

  /** The user's texts in the newest model request that ends in this prompt. */
  modelSaw(prompt: string): string[] | undefined {
    return this.world.model.requests
      .findLast(({ prompts }) => prompts.at(-1)?.trim() === prompt)
      ?.prompts.map((text) => text.trim());
  }

  async close(): Promise<void> {
    await this.world.api.close(this.id);
  }

  async #attach(): Promise<Desk> {
    const desk = await this.world.desk(["attach", this.id]);
    await desk.waitFor("leaves it running");
    return desk;
  }
}
