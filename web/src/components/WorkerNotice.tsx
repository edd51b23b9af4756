import { api, type Run, type Schemas } from "../api/client";
import { useQuery } from "../api/query";
import { session } from "../api/session";
import { requestWorkers } from "../api/workers";
import { ActionButton, announce } from "./Actions";
import { Command, Notice } from "./Feedback";

/** The kinds of worker that a run needs. */
export function workersFor(run: Run): string[] {
  return [
    run.settings.return_by === "restore" ? "explore" : "return",
    ...(run.needs_scorer ? ["score"] : []),
  ];
}

export function WorkerCommands({ kinds }: { kinds: string[] }) {
  return (
    <div class="toolbar">
      {kinds.map((kind) => (
        <Command key={kind} text={workerCommand(kind)} />
      ))}
    </div>
  );
}

function workerCommand(kind: string): string {
  const token = session.value?.needs_token ? "GOEXPLORE_TOKEN=… " : "";
  return `${token}goexplore worker ${kind} --url ${location.origin}`;
}

/** Says how to get a worker for something that waits for one. */
export function WorkerNotice({ launch, kinds }: { launch: Schemas["Launch"]; kinds: string[] }) {
  const service = useQuery([], () => api.GET("/api/v1/service")).data;
  if (!service) return null;
  const start = () => requestWorkers(launch).then(() => announce("Workers are starting."));
  return (
    <Notice tone="warning">
      <p>
        <strong>Waiting for a worker.</strong>{" "}
        {service.starts_workers ? "They take a few seconds to start." : "Add one from a terminal:"}
      </p>
      {service.starts_workers ? (
        <ActionButton label="Start workers" act={start} />
      ) : (
        <WorkerCommands kinds={kinds} />
      )}
    </Notice>
  );
}
