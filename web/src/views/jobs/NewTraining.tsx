import { useState } from "preact/hooks";
import { Link, useLocation } from "wouter-preact";
import { api, type Run, type Schemas, unwrap } from "../../api/client";
import { requestWorkers } from "../../api/workers";
import { ActionForm } from "../../components/Actions";
import { Toggle } from "../../components/Controls";
import { Empty, Loaded } from "../../components/Feedback";
import { Card, PageHeading } from "../../components/Layout";
import { number } from "../../format";
import { fieldsOf, type Texts, toSettings, withPreset } from "../../forms/fields";
import { SettingsFields } from "../../forms/SettingsFields";
import { useForm } from "../../forms/useForm";
import { useIds, useNumber } from "../../state/url";
import { headlineScore } from "../run/metrics";
import { useRuns } from "../runs/RunList";

const MAIN = ["name", "until_score", "frames", "device", "seed", "preset"];

function TrainingForm({ form, runs }: { form: Schemas["Form"]; runs: Run[] }) {
  const [, navigate] = useLocation();
  const [texts, setTexts] = useState<Texts>({});
  const [picked, toggle] = useIds("run");
  const [cell] = useNumber("cell");
  const [cellsRun] = useState(picked[0]);
  const cellOf = (run: number) => (run === cellsRun ? cell : null);
  const fields = withPreset(fieldsOf(form.settings), form.presets[texts.preset || "default"]).filter(
    (field) => field.path !== "demos",
  );
  const env = runs.find((run) => picked.includes(run.id))?.settings.env;

  async function start() {
    if (picked.length === 0) throw new Error("Tick at least one run to take a demo from.");
    const body = {
      ...toSettings<object>(fields, texts),
      demos: picked.map((run) => ({ run, cell: cellOf(run) })),
    };
    const job = await unwrap(api.POST("/api/v1/jobs/robustify", { body }));
    await requestWorkers({ worker: "robustify" });
    navigate(`/robustify/${job.id}`);
  }

  const demoLabel = (run: Run) =>
    `${run.name}: ${cellOf(run.id) === null ? `best cell, ${number(headlineScore(run))} points` : `cell ${cell}`}`;
  return (
    <Card title="Demos and settings">
      <ActionForm submitLabel="Start training" submit={start} onCancel={() => navigate("/robustify")}>
        <fieldset class="picker" aria-label="Runs to take demos from">
          {runs
            .filter((run) => env === undefined || run.settings.env === env)
            .reverse()
            .map((run) => (
              <Toggle
                key={run.id}
                label={demoLabel(run)}
                value={picked.includes(run.id)}
                onChange={() => toggle(run.id)}
              />
            ))}
        </fieldset>
        <SettingsFields fields={fields} main={MAIN} texts={texts} onChange={setTexts} />
      </ActionForm>
    </Card>
  );
}

export function NewTraining() {
  const form = useForm("robustify");
  return (
    <div class="narrow stack">
      <PageHeading
        title="New training"
        subtitle="Long demos need a GPU. On a CPU, shorten them with “Until score”."
      />
      <Loaded query={useRuns()} what="the runs">
        {(runs) =>
          runs.length === 0 ? (
            <Empty title="There is nothing to learn from yet">
              <Link href="/runs/new">Start a run first</Link>
            </Empty>
          ) : (
            <Loaded query={form} what="the form">
              {(loaded) => <TrainingForm form={loaded} runs={runs} />}
            </Loaded>
          )
        }
      </Loaded>
    </div>
  );
}
