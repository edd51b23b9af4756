import { api, inRun, type Run, type Schemas } from "../../api/client";
import { useQuery } from "../../api/query";
import { Toolbar } from "../../components/Controls";
import { Empty, Loaded } from "../../components/Feedback";
import { Status } from "../../components/Layout";
import { type Column, numberColumn, Table } from "../../components/Table";
import { WorkerCommands, workersFor } from "../../components/WorkerNotice";
import { ago, compact, number } from "../../format";

const COLUMNS: Column<Schemas["Worker"]>[] = [
  { name: "Worker", sortBy: (worker) => worker.name, show: (worker) => worker.name },
  { name: "Status", sortBy: (worker) => worker.status, show: (worker) => <Status status={worker.status} /> },
  numberColumn("Frames/s", (worker) => Math.round(worker.frames_per_second), number),
  numberColumn("Frames", (worker) => worker.frames, compact),
  numberColumn("Leases", (worker) => worker.leases, number),
  {
    name: "Last heard",
    sortBy: (worker) => worker.last_seen,
    show: (worker) => ago(worker.last_seen),
    isNumber: true,
  },
  { name: "Last error", show: (worker) => (worker.last_error ? <code>{worker.last_error}</code> : "–") },
];

export function Workers({ run }: { run: Run }) {
  const query = useQuery([run.id], () => api.GET("/api/v1/runs/{run_id}/workers", inRun(run.id)), 2000);
  return (
    <Loaded query={query} what="the workers">
      {(workers) =>
        workers.length === 0 ? (
          <Empty title="No worker has been heard from">
            <p>
              The list starts afresh with the service.{" "}
              {run.status === "finished" ? "Extend the run, then add a worker:" : "Add one from a terminal:"}
            </p>
            <WorkerCommands kinds={workersFor(run)} />
          </Empty>
        ) : (
          <>
            <Table label="workers" rows={workers} columns={COLUMNS} rowKey={(worker) => worker.name} />
            <Toolbar>
              <p class="muted grow">
                A <strong>lost</strong> worker stopped answering, and others take over its cells. A{" "}
                <strong>failed</strong> one reported an error. To add one:
              </p>
              <WorkerCommands kinds={workersFor(run)} />
            </Toolbar>
          </>
        )
      }
    </Loaded>
  );
}
