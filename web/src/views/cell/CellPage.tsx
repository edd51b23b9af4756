import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import { api, type Cell, cellUrl, inCell, type Run, unwrap } from "../../api/client";
import { useQuery } from "../../api/query";
import { useCanWrite } from "../../api/session";
import { ActionButton, announce } from "../../components/Actions";
import { Toolbar } from "../../components/Controls";
import { Loaded } from "../../components/Feedback";
import { Card, Facts, Status } from "../../components/Layout";
import { compact, count, number } from "../../format";
import { Player } from "../../player/Player";
import { VideoButtons } from "../../player/VideoButtons";
import { Ancestors } from "./Ancestors";
import { Seen } from "./Seen";
import { Weight } from "./Weight";

function CellActions({ run, cell }: { run: Run; cell: Cell }) {
  async function explore() {
    await unwrap(api.POST("/api/v1/runs/{run_id}/cells/{cell_id}/explore", inCell(run.id, cell.id)));
    const need = { exploring: "", waiting: "has a worker", paused: "is resumed", finished: "is extended" }[
      run.status
    ];
    announce(`The next lease starts from cell ${cell.id}${need && `, once the run ${need}`}.`);
  }
  if (!useCanWrite()) return null;
  return (
    <>
      {cell.state === "active" && !cell.is_episode_end && (
        <ActionButton label="Explore from here" act={explore} />
      )}
      {cell.length > 0 && (
        <Link class="button" href={`/robustify/new?run=${run.id}&cell=${cell.id}`}>
          Robustify this
        </Link>
      )}
    </>
  );
}

function Counters({ cell }: { cell: Cell }) {
  return (
    <Card title="Counters">
      <Facts
        facts={[
          ["Seen", number(cell.seen), "rollouts that touched it"],
          ["Visits", number(cell.visits), "the same, never reset"],
          ["Chosen", number(cell.chosen), "rollouts from it"],
          ["Wins", number(cell.wins), "of those, found something"],
          ["Deaths", number(cell.deaths), "of those, died"],
          ["Steps", number(cell.steps), "explored from it"],
        ]}
      />
    </Card>
  );
}

export function CellPage({ run, id }: { run: Run; id: number }) {
  const query = useQuery([], () => api.GET("/api/v1/runs/{run_id}/cells/{cell_id}", inCell(run.id, id)));
  return (
    <Loaded query={query} what="the cell">
      {(cell) => <CellView run={run} cell={cell} />}
    </Loaded>
  );
}

function CellView({ run, cell }: { run: Run; cell: Cell }) {
  const replay = useQuery([], () =>
    api.GET("/api/v1/runs/{run_id}/cells/{cell_id}/replay", inCell(run.id, cell.id)),
  );
  const [playedId, setPlayedId] = useState<string>();
  const fileName = `${run.name}-cell-${cell.id}`;
  const downloads = (
    <Toolbar>
      <span class="muted">Download</span>
      {replay.data && <VideoButtons replay={replay.data} fileName={fileName} />}
      <a class="button" href={cellUrl(run.id, cell.id, "trajectory")} download={`${fileName}.json`}>
        Trajectory
      </a>
      <a class="button" href={cellUrl(run.id, cell.id, "snapshot")} download={`${fileName}.snapshot`}>
        Snapshot
      </a>
    </Toolbar>
  );
  return (
    <>
      <Toolbar>
        <h2 class="large">Cell {cell.id}</h2>
        {cell.state !== "active" && <Status status={cell.state} />}
        {cell.is_episode_end && <Status status="end of an episode" />}
        <p class="muted grow">
          Exploration score <strong>{number(cell.score)}</strong> in {count(cell.length, "step")} · first
          found after {compact(cell.found_at)} frames
        </p>
        <CellActions run={run} cell={cell} />
      </Toolbar>
      <div class="columns">
        <Card title="Replay" aside={downloads}>
          <Loaded query={replay} what="the replay">
            {(opened) => <Player key={opened.id} replay={opened} onPlayed={() => setPlayedId(opened.id)} />}
          </Loaded>
        </Card>
        <div class="stack">
          <Seen run={run} cell={cell} />
          <div class="halves">
            <Weight run={run} cell={cell} />
            <Counters cell={cell} />
          </div>
        </div>
      </div>
      {cell.length > 0 && playedId && <Ancestors key={playedId} run={run} cell={cell} />}
    </>
  );
}
