import "./usage.css";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { ReactNode } from "react";
import { useApiQuery } from "../../connection/queries.ts";
import { MachinePicker } from "../../machines/parts.tsx";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { LimitList } from "./limit-list.tsx";
import { Tokens } from "./tokens.tsx";

const PERIODS = ["7", "30", "90"].map((value) => ({ value, label: `${value} days` }));
const ASK_AGAIN_MS = { counting: 1000, counted: 30_000 };

export function Usage(): ReactNode {
  const [days, setDays] = useState(30);
  const { data, error, refetch } = useApiQuery(["usage", days], (api) => api.usage({ days }), {
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => ASK_AGAIN_MS[state.data?.counting ? "counting" : "counted"],
  });

  return (
    <>
      <TopBar title="Usage" subtitle={data?.counting ? "Counting saved conversations…" : undefined} parent="/" />
      <MachinePicker />
      {data ? (
        <div className="scroller usage">
          <Callout>{error?.message}</Callout>
          <LimitList limits={data.limits} />
          <ChoiceGroup
            legend="Tokens"
            compact
            choices={PERIODS}
            chosen={[String(days)]}
            onChoose={(value) => setDays(Number(value))}
          />
          <Tokens report={data} />
        </div>
      ) : (
        <NotLoaded loading="Loading usage…" failed="Usage did not load" error={error} retry={refetch} />
      )}
    </>
  );
}
