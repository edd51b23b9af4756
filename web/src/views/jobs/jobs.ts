import { api, type Schemas } from "../../api/client";
import { useQuery } from "../../api/query";

export type Training = Schemas["TrainingJob"];
export type Evaluation = Omit<Schemas["EvaluationJob"], "interval"> & { interval: number[] | null };
export type Job = Training | Evaluation;

export function inJob(job_id: number) {
  return { params: { path: { job_id } } };
}

export function useJobs(pollMs: number) {
  return useQuery([], () => api.GET("/api/v1/jobs"), pollMs);
}

export function isOpen(job: Job): boolean {
  return job.status === "queued" || job.status === "running";
}

export function statusOf(job: Job): string {
  if (job.kind === "robustify" && job.status === "running" && job.stalled) return "stalled";
  if (job.kind === "robustify" && job.status === "finished" && job.converged) return "converged";
  return job.status;
}

/** A training's evaluations, the newest first. */
export function evaluationsOf(training: Training, jobs: Job[]): Evaluation[] {
  return jobs
    .filter((job): job is Evaluation => job.kind === "evaluate" && job.policy === training.policy)
    .reverse();
}

/** The share of the demos' steps that the start points have moved back through. */
export function coverage({ demos, latest }: Training): number | null {
  if (!latest) return null;
  const steps = demos.reduce((sum, demo) => sum + demo.length, 0);
  return latest.demos.reduce((sum, demo) => sum + demo.covered, 0) / steps;
}
