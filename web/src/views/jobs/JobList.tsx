import { Link } from "wouter-preact";
import { useCanWrite } from "../../api/session";
import { Command, Empty, Loaded } from "../../components/Feedback";
import { PageHeading, Status } from "../../components/Layout";
import { type Column, numberColumn, Table } from "../../components/Table";
import { compact, count, date, number, percent } from "../../format";
import { coverage, evaluationsOf, type Job, statusOf, type Training, useJobs } from "./jobs";

function columnsOf(jobs: Job[]): Column<Training>[] {
  const policyScore = (job: Training) =>
    evaluationsOf(job, jobs).find(({ mean }) => mean !== null)?.mean ?? null;
  return [
    {
      name: "Policy",
      sortBy: (job) => job.name,
      show: (job) => (
        <div class="named">
          <div>
            <Link href={`/robustify/${job.id}`}>{job.name}</Link>
            <small>
              {job.environment.name} · {count(job.demos.length, "demo")}
            </small>
          </div>
        </div>
      ),
    },
    { name: "Status", sortBy: statusOf, show: (job) => <Status status={statusOf(job)} /> },
    numberColumn("Demos covered", coverage, percent),
    numberColumn("Exploration score", (job) => job.demo_score, number),
    numberColumn("Policy score", policyScore, number),
    numberColumn("Frames", (job) => job.frames, compact),
    {
      name: "Created",
      sortBy: (job) => job.id,
      show: (job) => <small>{date(job.created_at)}</small>,
      isNumber: true,
    },
  ];
}

export function JobList() {
  return (
    <>
      <PageHeading
        title="Robustify"
        subtitle="Turn a trajectory found by search into a policy that copes with randomness."
      >
        {useCanWrite() && (
          <Link class="button primary" href="/robustify/new">
            New training
          </Link>
        )}
      </PageHeading>
      <Loaded query={useJobs(3000)} what="the trainings">
        {(jobs) => {
          const trainings = jobs.filter((job) => job.kind === "robustify").reverse();
          return trainings.length ? (
            <Table label="trainings" rows={trainings} columns={columnsOf(jobs)} rowKey={(job) => job.id} />
          ) : (
            <Empty title="No trainings yet">
              <p>Press “Robustify this” on a cell's page, or start one from a terminal:</p>
              <Command text={`goexplore robustify RUN --url ${location.origin}`} />
            </Empty>
          );
        }}
      </Loaded>
    </>
  );
}
