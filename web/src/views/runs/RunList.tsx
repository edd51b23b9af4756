import { Link } from "wouter-preact";
import { api, cellUrl, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { useCanWrite } from "../../api/session";
import { Command, Empty, Loaded } from "../../components/Feedback";
import { PageHeading, Status, screenClass } from "../../components/Layout";
import { type Column, numberColumn, Table } from "../../components/Table";
import { compact, count, date, number } from "../../format";
import { useIds, useParam } from "../../state/url";
import { headlineScore } from "../run/metrics";
import { matchesSearch } from "./search";

export function describeRun({ settings }: Run): string {
  const group = settings.group ? [`group ${settings.group}`] : [];
  return [
    settings.env,
    `${settings.cells} cells`,
    settings.heuristic,
    `seed ${settings.seed}`,
    ...group,
  ].join(" · ");
}

export function useRuns(pollMs = 0) {
  return useQuery([], () => api.GET("/api/v1/runs"), pollMs);
}

const COLUMNS: Column<Run>[] = [
  {
    name: "Run",
    sortBy: (run) => run.name,
    show: (run) => (
      <div class={`named ${screenClass(run.environment)}`}>
        <Link href={`/runs/${run.id}/cells/${run.best_cell}`}>
          <img
            class="frame"
            src={cellUrl(run.id, run.best_cell, `frame.png?score=${headlineScore(run)}`)}
            alt={`Best cell of run ${run.id}`}
            loading="lazy"
          />
        </Link>
        <div>
          <Link href={`/runs/${run.id}`}>{run.name}</Link>
          <small>{describeRun(run)}</small>
        </div>
      </div>
    ),
  },
  { name: "Status", sortBy: (run) => run.status, show: (run) => <Status status={run.status} /> },
  numberColumn("Exploration score", headlineScore, number),
  numberColumn("Cells", (run) => run.cells, number),
  numberColumn("Rooms", (run) => run.rooms, number),
  {
    ...numberColumn<Run>("Frames", (run) => run.frames, compact),
    show: ({ frames, settings }) => (
      <>
        {compact(frames)} {settings.frames && <small>of {compact(settings.frames)}</small>}
      </>
    ),
  },
  numberColumn("Frames/s", (run) => Math.round(run.frames_per_second) || null, compact),
  {
    name: "Created",
    sortBy: (run) => run.id,
    show: (run) => <small>{date(run.created_at)}</small>,
    isNumber: true,
  },
];

export function RunList() {
  const query = useRuns(2000);
  const [search, setSearch] = useParam("search");
  const [picked, toggle] = useIds("picked");
  const picker: Column<Run> = {
    name: "Pick",
    isNameHidden: true,
    show: ({ id, name }) => (
      <input
        type="checkbox"
        aria-label={`Pick ${name}`}
        checked={picked.includes(id)}
        onChange={() => toggle(id)}
      />
    ),
  };
  return (
    <>
      <PageHeading title="Runs">
        {picked.length > 0 && (
          <Link class="button" href={`/compare?runs=${picked.join("_")}`}>
            Compare {count(picked.length, "run")}
          </Link>
        )}
        <input
          type="search"
          aria-label="Search the runs"
          placeholder="Search, or seed=1"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        {useCanWrite() && (
          <Link class="button primary" href="/runs/new">
            New run
          </Link>
        )}
      </PageHeading>
      <Loaded query={query} what="the runs">
        {(runs) => {
          const found = runs.filter((run) => matchesSearch(run, search)).reverse();
          if (found.length > 0) {
            return (
              <Table label="runs" rows={found} columns={[picker, ...COLUMNS]} rowKey={(run) => run.id} />
            );
          }
          return runs.length > 0 ? (
            <Empty title="No run matches">
              <button type="button" onClick={() => setSearch("")}>
                Clear the search
              </button>
            </Empty>
          ) : (
            <Empty title="No runs yet">
              <p>Press “New run”, or start one from a terminal:</p>
              <Command text={`goexplore run montezuma_revenge --url ${location.origin}`} />
            </Empty>
          );
        }}
      </Loaded>
    </>
  );
}
