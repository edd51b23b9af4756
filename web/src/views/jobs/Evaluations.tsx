import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import { api, unwrap } from "../../api/client";
import { requestWorkers } from "../../api/workers";
import { DialogButton } from "../../components/Actions";
import { Loaded } from "../../components/Feedback";
import { Card, Status } from "../../components/Layout";
import { type Column, numberColumn, Table } from "../../components/Table";
import { compact, date, number } from "../../format";
import { fieldsOf, type Texts, toSettings } from "../../forms/fields";
import { SettingsFields } from "../../forms/SettingsFields";
import { useForm } from "../../forms/useForm";
import { type Evaluation, evaluationsOf, type Training, useJobs } from "./jobs";

export function intervalText({ interval }: Evaluation): string {
  return interval ? interval.map(number).join(" to ") : "–";
}

const COLUMNS: Column<Evaluation>[] = [
  { name: "Evaluation", show: (job) => <Link href={`/robustify/${job.id}`}>{date(job.created_at)}</Link> },
  { name: "Status", show: (job) => <Status status={job.status} /> },
  numberColumn(
    "Trained for",
    (job) => job.policy_frames,
    (frames) => `${compact(frames)} frames`,
  ),
  { name: "Episodes", show: (job) => `${job.played} of ${job.settings.episodes}`, isNumber: true },
  numberColumn("Policy score", (job) => job.mean, number),
  { name: "95% interval", show: intervalText, isNumber: true },
  {
    name: "Video",
    isNameHidden: true,
    show: (job) => job.played > 0 && <Link href={`/robustify/${job.id}`}>Watch</Link>,
  },
];

function EvaluateButton({ policy }: { policy: number }) {
  const [texts, setTexts] = useState<Texts>({});
  const fields = fieldsOf(useForm("evaluate").data?.settings ?? {}).filter(
    (field) => field.path !== "policy",
  );
  async function evaluate() {
    await unwrap(
      api.POST("/api/v1/jobs/evaluate", { body: { ...toSettings<object>(fields, texts), policy } }),
    );
    await requestWorkers({ worker: "robustify" });
  }
  return (
    <DialogButton label="Evaluate" title="Play the policy from the start" submit={evaluate}>
      <SettingsFields fields={fields} main={["episodes", "seed"]} texts={texts} onChange={setTexts} />
    </DialogButton>
  );
}

export function Evaluations({ job }: { job: Training }) {
  return (
    <Card title="Policy scores" aside={job.policy !== null && <EvaluateButton policy={job.policy} />}>
      <Loaded query={useJobs(4000)} what="the evaluations">
        {(jobs) => {
          const rows = evaluationsOf(job, jobs);
          return rows.length ? (
            <Table label="evaluations" rows={rows} columns={COLUMNS} rowKey={(row) => row.id} />
          ) : (
            <p class="muted">
              {job.policy === null ? "After the first checkpoint, evaluate" : "Evaluate"} the policy to get
              its score from the true start, with sticky actions, and to watch it play.
            </p>
          );
        }}
      </Loaded>
    </Card>
  );
}
