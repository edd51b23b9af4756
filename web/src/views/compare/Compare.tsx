import { Link } from "wouter-preact";
import { api, inRun, type Run, unwrap } from "../../api/client";
import { useLoad } from "../../api/query";
import { Chart, ChartControls, useAxis } from "../../components/Chart";
import { Toggle, Toolbar } from "../../components/Controls";
import { Command, Empty, Loaded } from "../../components/Feedback";
import { Card, PageHeading } from "../../components/Layout";
import { type Column, Table } from "../../components/Table";
import { compact, number } from "../../format";
import { settingText } from "../../forms/SettingsList";
import { setParams, useFlag, useIds, useParam } from "../../state/url";
import { headlineScore, metricsOf } from "../run/metrics";
import { versionOf } from "../run/polling";
import { useRuns } from "../runs/RunList";
import { matchesSearch } from "../runs/search";
import { differingSettings, gridOf, groupBySeed, type Histories, lineOf, settingsOf } from "./groups";

function Picker({ runs, picked }: { runs: Run[]; picked: Run[] }) {
  const [search, setSearch] = useParam("search");
  const found = runs.filter((run) => matchesSearch(run, search)).reverse();
  const pick = (chosen: Run[]) =>
    setParams({ runs: chosen.map((run) => run.id).join("_") || "none", group: null });
  return (
    <Card title="Runs">
      <input
        type="search"
        aria-label="Search the runs"
        placeholder="Search, or seed=1"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <Toolbar>
        <button type="button" onClick={() => pick(found.toReversed())}>
          Pick these {found.length}
        </button>
        <button type="button" onClick={() => pick([])}>
          None
        </button>
      </Toolbar>
      <div class="picker">
        {found.map((run) => (
          <Toggle
            key={run.id}
            label={run.name}
            value={picked.includes(run)}
            onChange={(isOn) => pick(isOn ? [...picked, run] : picked.filter((other) => other !== run))}
          />
        ))}
      </div>
    </Card>
  );
}

function Differences({ runs }: { runs: Run[] }) {
  const columns: Column<Run>[] = [
    {
      name: "Run",
      sortBy: (run) => run.name,
      show: (run) => <Link href={`/runs/${run.id}`}>{run.name}</Link>,
    },
    {
      name: "Exploration score",
      sortBy: headlineScore,
      show: (run) => number(headlineScore(run)),
      isNumber: true,
    },
    { name: "Explored", sortBy: (run) => run.frames, show: (run) => compact(run.frames), isNumber: true },
    ...differingSettings(runs)
      .filter((name) => name !== "name")
      .map((name) => {
        const text = (run: Run) => settingText(settingsOf(run)[name]);
        return { name, show: text, sortBy: text };
      }),
  ];
  return (
    <>
      <h2>Results, and the settings that differ</h2>
      <Table label="differences" rows={runs} columns={columns} rowKey={(run) => run.id} />
    </>
  );
}

function Comparison({ runs }: { runs: Run[] }) {
  const axis = useAxis();
  const [isApart, setApart] = useFlag("apart");
  const historyOf = async ({ id }: Run) =>
    [id, await unwrap(api.GET("/api/v1/runs/{run_id}/progress", inRun(id)))] as const;
  const query = useLoad<Histories>(
    runs.map(versionOf),
    async () => new Map(await Promise.all(runs.map(historyOf))),
    runs.some((run) => run.status === "exploring") ? 5000 : 0,
  );
  const groups = isApart ? runs.map((run) => ({ label: run.name, runs: [run] })) : groupBySeed(runs);
  return (
    <div class="stack">
      <Toolbar>
        <Toggle label="Seeds as bands" value={!isApart} onChange={(isBanded) => setApart(!isBanded)} />
        <ChartControls />
        <span class="spacer" />
        <a
          class="button"
          href={`/api/v1/progress.csv?${runs.map((run) => `run=${run.id}`).join("&")}`}
          download
        >
          Download CSV
        </a>
      </Toolbar>
      <Loaded query={query} what="the histories">
        {(histories) => {
          const grid = gridOf(histories, axis);
          return (
            <div class="charts">
              {metricsOf([...histories.values()]).map((metric) => (
                <Chart
                  key={metric.title}
                  title={metric.title}
                  x={grid}
                  lines={groups.map((group) => lineOf(group, histories, metric, axis, grid))}
                  isStepped={metric.isStepped}
                  hasLegend
                />
              ))}
            </div>
          );
        }}
      </Loaded>
      {groups.length < runs.length && (
        <p class="muted">
          A line is the mean of the seeds that have come that far. Its band spans the lowest to the highest.
        </p>
      )}
      <Differences runs={runs} />
    </div>
  );
}

/** Those in the address; failing that a group; failing that the latest runs in the newest run's environment. */
function usePicked(runs: Run[]): Run[] {
  const [ids] = useIds("runs");
  const [listed] = useParam("runs");
  const [group] = useParam("group");
  if (listed) return ids.flatMap((id) => runs.filter((run) => run.id === id));
  if (group) return runs.filter((run) => run.settings.group === group);
  return runs.filter((run) => run.settings.env === runs.at(-1)?.settings.env).slice(-12);
}

export function Compare() {
  const query = useRuns(5000);
  const picked = usePicked(query.data ?? []);
  return (
    <>
      <PageHeading title="Compare" />
      <Loaded query={query} what="the runs">
        {(runs) =>
          runs.length === 0 ? (
            <Empty title="No runs to compare">
              <p>This explores with two heuristics on three seeds each:</p>
              <Command
                text={`goexplore compare montezuma_revenge --heuristics go-explore,ucb --seeds 3 --frames 1M --url ${location.origin}`}
              />
            </Empty>
          ) : (
            <div class="sidebar">
              <Picker runs={runs} picked={picked} />
              {picked.length ? (
                <Comparison runs={picked} />
              ) : (
                <Empty title="No runs are picked">
                  <p>Tick some in the list to overlay them.</p>
                </Empty>
              )}
            </div>
          )
        }
      </Loaded>
    </>
  );
}
