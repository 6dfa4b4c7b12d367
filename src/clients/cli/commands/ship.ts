import type { Command } from "commander";
import type { PullRequestBody } from "../../../protocol/branch.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { PullRequest } from "../../../protocol/pull-request.ts";
import { plainText } from "../../../protocol/text.ts";
import { findSession, ID_HELP } from "../names.ts";
import { note, report, shortId, UsageError } from "../output.ts";
import { renderBranch, renderPullRequest } from "../render/shipping.ts";

export function shipCommands(program: Command): void {
  const withId = (parent: Command, name: string, description: string): Command =>
    parent.command(name).description(description).argument("<id>", `${ID_HELP}; or a task's`);

  withId(program, "branch", "show how far a session's branch is ahead and behind, or start a new one")
    .argument("[name]", "go on in a new branch of this name; the files stay as they are")
    .option("--fetch", "fetch from the remote first")
    .action(async (id: string, name: string | undefined, { fetch }: { fetch?: boolean }, command: Command) => {
      const { api, session } = await findSession(id, { stakes: name === undefined ? "reads" : "acts" });
      const { sessionId } = session;
      const fetched = fetch ? await api.branch.fetch(sessionId) : undefined;
      const status = await (name === undefined
        ? (fetched ?? api.branch.status(sessionId))
        : api.branch.create(sessionId, name));
      await report(command, status, () => renderBranch(status));
    });

  withId(program, "push", "push the commits of a session's branch, never with force")
    .addHelpText(
      "after",
      `
The commits go to the remote's branch of the same name. The remote is the first
of these: the branch's pushRemote, remote.pushDefault, the remote whose branch
of that name it tracks, origin, or the only remote.
Your pre-push hook runs. For a task it runs in your main checkout, and gets the
task's commit on its standard input.`,
    )
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "destroys" });
      const status = await api.branch.push(session.sessionId);
      await report(command, status, () => `Pushed. ${renderBranch(status)}`);
    });

  const pr = program.command("pr").description("open and follow a session's pull request, through GitHub's gh");

  withId(pr, "open", "push the branch, and open a pull request unless it has one")
    .option("--title <title>", "default: the subject of the first commit, or a task's title")
    .option("--body <text>", "default: from the commits, or a task's report")
    .option("--base <branch>", "default: the repository's default branch, or a task's base")
    .option("--draft", "open it as a draft")
    .action(async (id: string, { title, body, base, draft }: PullRequestBody, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "destroys" });
      const opened = await api.pullRequests.open(session.sessionId, { title, body, base, draft });
      if ((await api.branch.status(session.sessionId)).hasUncommitted) note("What is not committed was left out.");
      const next = `To follow it: codetap pr show ${shortId(session.sessionId)}`;
      await report(command, opened, () => `${plainText(opened.url)}\n${next}`);
    });

  withId(pr, "show", "ask GitHub for the state, checks and comments of a session's pull requests").action(
    async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id);
      const all = await api.pullRequests.refresh(session.sessionId);
      const short = shortId(session.sessionId);
      // With `--all`, a comment that came or changed after this would go unseen.
      const next = all
        .map((one) => unsent(one).join(" "))
        .map((ids) => ids && `To give these to the agent: codetap pr send ${short} ${ids}`);
      const none = `It has no pull request. To open one: codetap pr open ${short}`;
      await report(command, all, () => [...all.map(renderPullRequest), ...next].filter(Boolean).join("\n\n") || none);
    },
  );

  withId(pr, "send", "give the agent comments and the logs of failed checks, as plain text")
    .argument("[items...]", "the ids of comments and checks, from `codetap pr show`")
    .option(
      "--all",
      "send every comment and failed check of the newest open pull request that the agent lacks, even those that you have not seen",
    )
    .action(async (id: string, given: string[], { all }: { all?: boolean }, command: Command) => {
      if (given.length > 0 === Boolean(all))
        throw new UsageError("Name comments or checks by their ids, or use --all.");
      const { api, session } = await findSession(id, { stakes: "acts" });
      const known = await api.pullRequests.list(session.sessionId);
      const pullRequest =
        known.find(({ checks, comments }) => [...checks, ...comments].some((item) => given.includes(item.id))) ??
        known.find(({ state }) => state === "open");
      const items = all && pullRequest ? unsent(pullRequest) : given;
      if (!pullRequest || items.length === 0)
        throw new CodeTapError("not_found", `There is nothing new to send. See \`codetap pr show ${id}\`.`);
      const sent = await api.pullRequests.send(session.sessionId, pullRequest.number, { items });
      await report(command, sent, () => `Sent to ${shortId(session.sessionId)}.`);
    });
}

function unsent({ state, checks, comments }: PullRequest): string[] {
  const items = state === "open" ? [...checks.filter((check) => check.state === "failed"), ...comments] : [];
  return items.filter(({ isSent }) => !isSent).map(({ id }) => id);
}
