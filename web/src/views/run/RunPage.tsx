import { Link, Route, Switch, useLocation } from "wouter-preact";
import { api, inRun, type Run, type Schemas, unwrap } from "../../api/client";
import { useQuery } from "../../api/query";
import { requestWorkers } from "../../api/workers";
import { ActionButton, DialogButton, ExtendButton } from "../../components/Actions";
import { Loaded } from "../../components/Feedback";
import { PageHeading, screenClass } from "../../components/Layout";
import { WorkerNotice, workersFor } from "../../components/WorkerNotice";
import { count } from "../../format";
import { useKeys } from "../../state/keys";
import { CellPage } from "../cell/CellPage";
import { MapView } from "../map/MapView";
import { describeRun } from "../runs/RunList";
import { Gallery } from "./Gallery";
import { Overview } from "./Overview";
import { Settings } from "./Settings";
import { Workers } from "./Workers";

function RunActions({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  async function change(body: Schemas["RunChanges"]) {
    const changed = await unwrap(api.PATCH("/api/v1/runs/{run_id}", { ...inRun(run.id), body }));
    if (changed.status === "waiting") await requestWorkers({ worker: "explore", run: run.id });
  }
  const remove = () => unwrap(api.DELETE("/api/v1/runs/{run_id}", inRun(run.id))).then(() => navigate("/"));
  const isPaused = run.status === "paused";
  return (
    <>
      {run.status !== "finished" && (
        <ActionButton label={isPaused ? "Resume" : "Pause"} act={() => change({ paused: !isPaused })} />
      )}
      <ExtendButton
        frames={run.frames}
        ifEmpty="Leave it empty for no limit."
        extend={(frames) => change({ frames })}
      />
      <DialogButton label="Delete" title="Delete this run?" submit={remove} isDanger>
        <p>
          <strong>{run.name}</strong> and its {count(run.cells, "cell")} will be gone for good.
        </p>
      </DialogButton>
    </>
  );
}

function Tabs({ run }: { run: Run }) {
  const [path, navigate] = useLocation();
  const base = `/runs/${run.id}`;
  const best = `${base}/cells/${run.best_cell}`;
  const isOtherCell = path.startsWith(`${base}/cells/`) && path !== best;
  const tabs = [
    ["Overview", base],
    ["Map", `${base}/map`],
    ["Gallery", `${base}/gallery`],
    ["Best cell", best],
    ["Workers", `${base}/workers`],
    ["Settings", `${base}/settings`],
    ...(isOtherCell ? [[`Cell ${path.split("/").at(-1)}`, path] as const] : []),
  ] as const;
  useKeys(Object.fromEntries(tabs.map(([, href], index) => [index + 1, () => navigate(href)])));
  return (
    <nav class="tabs" aria-label="Views of the run">
      {tabs.map(([name, href]) => (
        <Link key={name} href={href} aria-current={href === path ? "page" : undefined}>
          {name}
        </Link>
      ))}
    </nav>
  );
}

export function RunPage({ id }: { id: number }) {
  const query = useQuery([id], () => api.GET("/api/v1/runs/{run_id}", inRun(id)), 1500);
  return (
    <Loaded query={query} what="the run">
      {(run) => (
        <div class={`stack ${screenClass(run.environment)}`}>
          <PageHeading title={run.name} status={run.status} subtitle={describeRun(run)}>
            <RunActions run={run} />
          </PageHeading>
          {run.status === "waiting" && (
            <WorkerNotice launch={{ worker: "explore", run: id }} kinds={workersFor(run)} />
          )}
          <Tabs run={run} />
          <Switch>
            <Route path="/runs/:id/map">{() => <MapView run={run} />}</Route>
            <Route path="/runs/:id/gallery">{() => <Gallery run={run} />}</Route>
            <Route path="/runs/:id/workers">{() => <Workers run={run} />}</Route>
            <Route path="/runs/:id/settings">{() => <Settings run={run} />}</Route>
            <Route path="/runs/:id/cells/:cell">
              {({ cell }) => <CellPage key={cell} run={run} id={Number(cell)} />}
            </Route>
            <Route>{() => <Overview run={run} />}</Route>
          </Switch>
        </div>
      )}
    </Loaded>
  );
}
