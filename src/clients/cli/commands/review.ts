import { Option } from "commander";
import type { Command } from "commander";
import { launchEnv } from "../../../platform/home.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { isUnderWay } from "../../../protocol/review-marks.ts";
import type { Review, ReviewBody } from "../../../protocol/review.ts";
import { oneLine, plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { readWords } from "../input.ts";
import { ACCOUNT_HELP, launchOf } from "../launch-options.ts";
import { findSession, ID_HELP } from "../names.ts";
import { note, report, shortId } from "../output.ts";
import { noteShown } from "../read.ts";
import { renderReview } from "../render/sessions.ts";
import { waitUntil } from "../wait.ts";

interface Options {
  reply?: boolean;
  item?: string;
  base?: string;
  wait?: boolean;
  send?: boolean;
}

const REVIEW_HELP = "a review's id, or the start of one";

export function reviewCommands(program: Command): void {
  const review = program.command("review").description("have another agent review a session's or task's work");

  review
    .command("new", { isDefault: true })
    .description("start a read-only review of the diff or of a reply; `new` may be left out")
    .argument("<id>", `${ID_HELP}; or a task's`)
    .argument("[instructions...]", "what to look at most; piped input joins it")
    .option("--adapter <id>", "the reviewer; default: another agent than the session's own")
    .option("--account <name>", ACCOUNT_HELP)
    .option("--model <model>", "the model, by the agent's name for it")
    .option("--effort <effort>", "how hard the model thinks, if the agent has that setting")
    .option("--reply", "review the newest reply, not the diff")
    .option("--item <item>", "review this reply")
    .addOption(
      new Option("--base <ref>", "include the commits since this branch or commit").conflicts(["reply", "item"]),
    )
    .option("--wait", "wait for the findings and print them")
    .option("--send", "send the findings back as soon as they are there")
    .action(async (id: string, words: string[], options: Options, command: Command) => {
      const { adapter, account, model, effort } = launchOf(command);
      const body: ReviewBody = {
        adapter,
        account,
        model,
        effort,
        item: options.item,
        base: options.base,
        sendBack: options.send,
        subject: options.reply || options.item !== undefined ? "reply" : "diff",
        instructions: await readWords(words),
        env: launchEnv(),
      };
      const { api, session } = await findSession(id, { stakes: "acts" });
      const { announcement, ...started } = await api.reviews.start(session.sessionId, body);
      if (announcement) note(announcement);
      if (options.wait) return printFindings(api, command, started.sessionId);
      const next = `To read the findings: codetap review show ${shortId(started.sessionId)}`;
      await report(command, started, () => `${renderReview(started)}\n${next}`);
    });

  review
    .command("list")
    .description("list the reviews of a session's or task's work")
    .argument("<id>", `${ID_HELP}; or a task's`)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id);
      const reviews = await api.reviews.of(session.sessionId);
      const none = `No reviews yet. To ask for one: codetap review ${shortId(session.sessionId)}`;
      await report(command, reviews, () => reviews.map(renderReview).join("\n") || none);
    });

  review
    .command("show")
    .description("wait for a review's findings and print them")
    .argument("<review>", REVIEW_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id);
      await printFindings(api, command, session.sessionId);
    });

  review
    .command("send")
    .description("send a review's findings to the agent whose work it is")
    .argument("<review>", REVIEW_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "acts" });
      const sent = await api.reviews.sendBack(session.sessionId);
      await report(command, sent, () => `Sent to ${shortId(sent.reviewOf)}.`);
    });
}

function outcomeOf(api: Api, id: string): Promise<Review> {
  const told = new Set<string>();
  return waitUntil(async ({ requests }) => {
    for (const request of requests.filter((open) => open.sessionId === id && !told.has(open.id))) {
      told.add(request.id);
      note(`Waiting for an answer to "${oneLine(request.title, 80)}": see \`codetap inbox\`.`);
    }
    const review = await api.reviews.get(id);
    return isUnderWay(review) ? undefined : review;
  });
}

async function printFindings(api: Api, command: Command, id: string): Promise<void> {
  const review = await outcomeOf(api, id);
  await report(command, review, () => plainText(review.findings ?? ""));
  await noteShown(api, id);
  if (review.state !== "done") throw new CodeTapError("agent_failed", `The review has no findings. ${review.reason}`);
}
