import { Link, useLocation } from "wouter-preact";
import { api, unwrap } from "../../api/client";
import { useQuery } from "../../api/query";
import { requestWorkers } from "../../api/workers";
import { ActionButton, DialogButton, ExtendButton } from "../../components/Actions";
import { Loaded, Notice } from "../../components/Feedback";
import { PageHeading, screenClass } from "../../components/Layout";
import { WorkerNotice } from "../../components/WorkerNotice";
import { EvaluationView } from "./EvaluationView";
import { type Evaluation, inJob, isOpen, type Job, statusOf } from "./jobs";
import { TrainingView } from "./TrainingView";

function JobActions({ job }: { job: Job }) {
  const [, navigate] = useLocation();
  const stop = () => unwrap(api.POST("/api/v1/jobs/{job_id}/cancel", inJob(job.id)));
  const remove = () =>
    unwrap(api.DELETE("/api/v1/jobs/{job_id}", inJob(job.id))).then(() => navigate("/robustify"));
  async function extend(frames: number | null) {
    await unwrap(api.POST("/api/v1/jobs/{job_id}/extend", { ...inJob(job.id), body: { frames } }));
    await requestWorkers({ worker: "robustify" });
  }
  const isTraining = job.kind === "robustify";
  return (
    <>
      {isTraining && job.policy !== null && (
        <a class="button" href={`/api/v1/policies/${job.policy}/weights.safetensors`} download>
          Download weights
        </a>
      )}
      {isOpen(job) && <ActionButton label="Stop" act={stop} />}
      {isTraining && (
        <ExtendButton frames={job.frames} ifEmpty="Leave it empty to resume as before." extend={extend} />
      )}
      <DialogButton
        label="Delete"
        title={`Delete this ${isTraining ? "training" : "evaluation"}?`}
        submit={remove}
        isDanger
      >
        <p>
          {isTraining ? "Its policy and that policy's evaluations" : "Its episodes"} will be gone for good.
        </p>
      </DialogButton>
    </>
  );
}

function TrainingLink({ job }: { job: Evaluation }) {
  const params = { path: { policy_id: job.policy } };
  const policy = useQuery([job.policy], () => api.GET("/api/v1/policies/{policy_id}", { params })).data;
  return policy ? <Link href={`/robustify/${policy.job}`}>its training</Link> : null;
}

export function JobPage({ id }: { id: number }) {
  const query = useQuery([], () => api.GET("/api/v1/jobs/{job_id}", inJob(id)), 2000);
  return (
    <Loaded query={query} what="the job">
      {(job) => (
        <div class={`stack ${screenClass(job.environment)}`}>
          <PageHeading
            title={job.kind === "robustify" ? job.name : `Evaluation of ${job.policy_name}`}
            status={statusOf(job)}
            subtitle={
              <>
                {job.environment.name} · seed {job.settings.seed}
                {job.worker && ` · worker ${job.worker}`}
                {job.kind === "evaluate" && (
                  <>
                    {" "}
                    · <TrainingLink job={job} />
                  </>
                )}
              </>
            }
          >
            <JobActions job={job} />
          </PageHeading>
          {job.status === "queued" && <WorkerNotice launch={{ worker: "robustify" }} kinds={["robustify"]} />}
          {job.error && <Notice tone="danger">{job.error}</Notice>}
          {job.kind === "robustify" ? <TrainingView job={job} /> : <EvaluationView job={job} />}
        </div>
      )}
    </Loaded>
  );
}
