import type { Adapter } from "../../agents/adapter.ts";
import { type CoreApi, missingOf, type SessionRecord } from "../../core/api.ts";
import { DEFAULT_ACCOUNT } from "../../protocol/account-text.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { RunBody } from "../../protocol/run.ts";

/** A name belongs to a folder, an agent, and whoever gave it. */
export function nameAlias(adapterId: string, { cwd, name }: RunBody, parentId = ""): string {
  return `name ${JSON.stringify([parentId, adapterId, cwd, name])}`;
}

/** A model's alias says whose it is. */
export function wantedAdapter({ agents }: CoreApi, { adapter, model = "" }: RunBody): Adapter | undefined {
  if (adapter !== undefined) return agents.adapter(adapter);
  return agents.adapters.find(({ settings }) => Object.hasOwn(settings?.modelAliases ?? {}, model));
}

/** The session that a run goes on with, if any. `body.cwd` is a real path. */
export function findTarget(core: CoreApi, body: RunBody, parentId: string | undefined): SessionRecord | undefined {
  if ([body.resume, body.continue, body.name].filter(Boolean).length > 1)
    throw new CodeTapError("bad_request", "Give only one of resume, continue and name.");
  const wanted = wantedAdapter(core, body);
  const record = lookUp(core, body, wanted, parentId);
  if (record && parentId && record.parentId !== parentId)
    throw new CodeTapError("forbidden", "An agent can go on only with sessions that it started.");
  if (record && wanted && wanted.id !== record.adapter) {
    throw new CodeTapError(
      "bad_request",
      `That session is one of ${record.adapter}, not of ${wanted.id}. Leave the adapter and its model out.`,
    );
  }
  const account = record?.account ?? DEFAULT_ACCOUNT;
  if (record && account !== (body.account ?? account)) {
    throw new CodeTapError(
      "bad_request",
      `That session keeps the account "${account}", and cannot go on with "${body.account}". Leave the account out.`,
    );
  }
  return record;
}

function lookUp(
  { records, agents }: CoreApi,
  body: RunBody,
  wanted: Adapter | undefined,
  parentId?: string,
): SessionRecord | undefined {
  if (body.resume !== undefined) return records.get(body.resume, true);
  if (body.name !== undefined) {
    return (wanted ? [wanted] : agents.adapters)
      .flatMap(({ id }) => records.table.find(nameAlias(id, body, parentId)) ?? [])
      .filter((record) => missingOf(record) !== "file")
      .toSorted((a, b) => b.modifiedAt - a.modifiedAt)[0];
  }
  if (!body.continue) return undefined;
  const latest = records.table.latestIn(body.cwd, wanted?.id, body.account);
  if (latest) return latest;
  throw new CodeTapError(
    "not_found",
    "This folder has no conversation to continue. Leave out --continue, or use --name, which begins one when needed.",
  );
}
