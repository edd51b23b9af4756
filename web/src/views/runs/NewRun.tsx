import { useState } from "preact/hooks";
import { useLocation } from "wouter-preact";
import { api, type Schemas, unwrap } from "../../api/client";
import { useQuery } from "../../api/query";
import { requestWorkers } from "../../api/workers";
import { ActionForm } from "../../components/Actions";
import { Loaded } from "../../components/Feedback";
import { Card, PageHeading } from "../../components/Layout";
import { asText, type Field, fieldsOf, type Texts, toSettings, withPreset } from "../../forms/fields";
import { SettingsFields } from "../../forms/SettingsFields";
import { useForm } from "../../forms/useForm";

const MAIN = ["env", "name", "cells", "heuristic", "frames", "seed", "preset"];

interface Plugin {
  name: string;
  summary: string;
  options: object;
}

/** Offers the plug-ins in the field `path`, and spells out the chosen one's options in place of `table`. */
function withPlugins(
  fields: Field[],
  texts: Texts,
  path: string,
  table: string,
  plugins: Plugin[] = [],
): Field[] {
  const name = texts[path]?.trim() || asText(fields.find((field) => field.path === path)?.fallback);
  const chosen = plugins.find((plugin) => plugin.name === name);
  return fields.flatMap((field) => {
    if (field.path === table && chosen) return fieldsOf(chosen.options, `${table}.`);
    if (field.path !== path) return field;
    return {
      ...field,
      suggestions: plugins.map((plugin) => plugin.name),
      help: chosen?.summary || field.help,
    };
  });
}

function RunForm({ form }: { form: Schemas["Form"] }) {
  const catalogue = useQuery([], () => api.GET("/api/v1/catalogue")).data;
  const heuristics = useQuery([], () => api.GET("/api/v1/heuristics")).data;
  const [texts, setTexts] = useState<Texts>({ env: "montezuma_revenge" });
  const [, navigate] = useLocation();

  let fields = withPreset(fieldsOf(form.settings), form.presets[texts.preset || "default"]);
  fields = fields.map((field) =>
    field.path === "env" ? { ...field, suggestions: catalogue?.environments } : field,
  );
  fields = withPlugins(fields, texts, "cells", "cell_options", catalogue?.representations);
  fields = withPlugins(fields, texts, "heuristic", "heuristic_options", heuristics);

  async function start() {
    const run = await unwrap(api.POST("/api/v1/runs", { body: toSettings<{ env: string }>(fields, texts) }));
    await requestWorkers({ worker: "explore", run: run.id });
    navigate(`/runs/${run.id}`);
  }

  return (
    <Card title="Settings">
      <ActionForm submitLabel="Start the run" submit={start} onCancel={() => navigate("/")}>
        <SettingsFields fields={fields} main={MAIN} texts={texts} onChange={setTexts} />
      </ActionForm>
    </Card>
  );
}

export function NewRun() {
  return (
    <div class="narrow stack">
      <PageHeading
        title="New run"
        subtitle="Only the environment is needed. Counts may be written as 2M or 500k."
      />
      <Loaded query={useForm("run")} what="the form">
        {(form) => <RunForm form={form} />}
      </Loaded>
    </div>
  );
}
