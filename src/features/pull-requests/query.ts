// `gh pr view` has no review threads, and its fields differ between releases. So one GraphQL query reads everything.
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import type { CodeTapError } from "../../protocol/errors.ts";
import { ghFailed } from "./gh.ts";
import type { Address, Gh } from "./gh.ts";

const SAID = "id body createdAt viewerDidAuthor author { login }";
const QUERY = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    title state isDraft baseRefName headRefName headRefOid mergeable reviewDecision
    comments(last: 100) { nodes { ${SAID} isMinimized } }
    reviews(last: 100) { nodes { ${SAID} state } }
    reviewThreads(last: 100) { nodes {
      isResolved path line originalLine comments(last: 30) { nodes { ${SAID} state isMinimized } }
    } }
    commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        __typename
        ... on StatusContext { context state targetUrl description }
        ... on CheckRun {
          databaseId name status conclusion detailsUrl title summary
          checkSuite { workflowRun { event workflow { name } } }
        }
      }
    } } } } }
  } }
}`;
const MOST_PAGES = 10;

const Maybe = z.string().nullable();
/** GitHub gives null for each one that the token may not read. */
function nodesOf<Node>(node: z.ZodType<Node>): z.ZodType<Node[]> {
  return z.array(node.nullable()).transform((nodes) => nodes.filter((one) => one !== null));
}

const Said = z.object({
  id: z.string(),
  body: z.string(),
  createdAt: z.string(),
  viewerDidAuthor: z.boolean(),
  author: z.object({ login: z.string() }).nullable(),
  state: z.string().optional(),
  isMinimized: z.boolean().optional(),
});
export type Said = z.infer<typeof Said>;
const AllSaid = z.object({ nodes: nodesOf(Said) });

const Context = z.discriminatedUnion("__typename", [
  z.object({
    __typename: z.literal("StatusContext"),
    context: z.string(),
    state: z.string(),
    targetUrl: Maybe,
    description: Maybe,
  }),
  z.object({
    __typename: z.literal("CheckRun"),
    databaseId: z.number().nullable(),
    name: z.string(),
    status: z.string(),
    conclusion: Maybe,
    detailsUrl: Maybe,
    title: Maybe,
    summary: Maybe,
    checkSuite: z.object({
      workflowRun: z.object({ event: z.string(), workflow: z.object({ name: z.string() }) }).nullable(),
    }),
  }),
]);
export type Context = z.infer<typeof Context>;

const Rollup = z.object({
  contexts: z.object({ pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: Maybe }), nodes: nodesOf(Context) }),
});
const Line = z.number().nullable();
const Thread = z.object({
  isResolved: z.boolean(),
  path: z.string(),
  line: Line,
  originalLine: Line,
  comments: AllSaid,
});
const Page = z.object({
  title: z.string(),
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  isDraft: z.boolean(),
  baseRefName: z.string(),
  headRefName: z.string(),
  headRefOid: z.string(),
  mergeable: z.string(),
  reviewDecision: Maybe,
  comments: AllSaid,
  reviews: AllSaid,
  reviewThreads: z.object({ nodes: nodesOf(Thread) }),
  commits: z.object({ nodes: nodesOf(z.object({ commit: z.object({ statusCheckRollup: Rollup.nullable() }) })) }),
});
const Reply = z.object({ data: z.object({ repository: z.object({ pullRequest: Page }) }) });

export interface Answer extends z.infer<typeof Page> {
  contexts: Context[];
  /** Why a part of it is missing, as when the token may not read checks. */
  fault?: CodeTapError;
}

export async function askAbout(gh: Gh, { host, owner, name, number }: Address): Promise<Answer> {
  const fields = ["-f", `query=${QUERY}`, "-f", `owner=${owner}`, "-f", `name=${name}`, "-F", `number=${number}`];
  const contexts: Context[] = [];
  let next: string[] = [];
  let head: string | undefined;
  let fault: CodeTapError | undefined;
  for (let count = 1; ; count++) {
    const result = await gh.try(["api", "graphql", `--hostname=${host}`, ...fields, ...next]);
    const page = Reply.safeParse(parseJson(result.stdout)).data?.data.repository.pullRequest;
    if (!page) throw ghFailed("The pull request cannot be read", result, host);
    // A push has come between two pages.
    if ((head ??= page.headRefOid) !== page.headRefOid) return askAbout(gh, { host, owner, name, number });
    const { nodes = [], pageInfo } = page.commits.nodes[0]?.commit.statusCheckRollup?.contexts ?? {};
    contexts.push(...nodes);
    if (result.code !== 0) fault = ghFailed("A part of the pull request cannot be read", result, host);
    if (!pageInfo?.hasNextPage || count === MOST_PAGES) return { ...page, contexts, fault };
    next = ["-f", `after=${pageInfo.endCursor}`];
  }
}
