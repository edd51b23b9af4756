import { api, inRun, type Run } from "../../api/client";
import { Chart, ChartControls, useAxis } from "../../components/Chart";
import { Toolbar } from "../../components/Controls";
import { Empty, Loaded } from "../../components/Feedback";
import { Stat } from "../../components/Layout";
import { compact, count, duration, number } from "../../format";
import { headlineScore, metricsOf } from "./metrics";
import { useRunQuery } from "./polling";

function timeLeft(run: Run): string | undefined {
  if (!run.settings.frames || !run.frames_per_second || run.status !== "exploring") return undefined;
  return `about ${duration((run.settings.frames - run.frames) / run.frames_per_second)} left`;
}

function Stats({ run }: { run: Run }) {
  const budget = run.settings.frames;
  const episode = run.best_episode_score;
  return (
    <dl class="stats">
      <Stat
        label="Best exploration score"
        value={number(headlineScore(run))}
        note={
          episode === headlineScore(run) && episode !== null ? "of a finished episode" : "found by search"
        }
      />
      <Stat label="Cells" value={number(run.cells)} note={`${run.settings.cells} representation`} />
      {run.rooms !== null && (
        <Stat label="Rooms" value={number(run.rooms)} note={`up to level ${run.level}`} />
      )}
      <Stat
        label="Frames"
        value={compact(run.frames)}
        note={budget ? `of ${compact(budget)}` : "no budget"}
      />
      <Stat
        label="Frames per second"
        value={compact(Math.round(run.workers ? run.frames_per_second : run.frames / (run.seconds || 1)))}
        note={run.workers ? count(run.workers, "worker") : "on average"}
      />
      <Stat label="Time exploring" value={duration(run.seconds)} note={timeLeft(run)} />
    </dl>
  );
}

export function Overview({ run }: { run: Run }) {
  const axis = useAxis();
  const history = useRunQuery(
    run,
    "progress",
    () => api.GET("/api/v1/runs/{run_id}/progress", inRun(run.id)),
    2000,
  );
  return (
    <>
      <Stats run={run} />
      <Loaded query={history} what="the history">
        {(points) =>
          points.length < 2 ? (
            <Empty title="Nothing has been explored yet">
              <p>The charts begin with a worker's first report.</p>
            </Empty>
          ) : (
            <>
              <Toolbar>
                <ChartControls />
              </Toolbar>
              <div class="charts">
                {metricsOf([points]).map(({ title, values, isStepped }) => (
                  <Chart
                    key={title}
                    title={title}
                    x={points.map((point) => point[axis])}
                    lines={[{ label: title, values: values(points) }]}
                    isStepped={isStepped}
                  />
                ))}
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}
