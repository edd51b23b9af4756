import type { Run } from "../../api/client";
import { Card, Facts } from "../../components/Layout";
import { date } from "../../format";
import { SettingsList } from "../../forms/SettingsList";

export function Settings({ run }: { run: Run }) {
  const { actions, fingerprint } = run.traits;
  return (
    <div class="columns">
      <Card title="Settings">
        <SettingsList settings={run.settings} />
      </Card>
      <div class="stack">
        <Card title="Representation now">
          <SettingsList
            settings={{ name: run.settings.cells, ...run.cell_options, refits: run.key_version }}
          />
        </Card>
        <Card title="Environment">
          <Facts
            facts={[
              ["Simulator", fingerprint],
              [
                "Actions",
                "names" in actions ? actions.names.join(", ") : `${actions.low.length} real numbers`,
              ],
              [
                "Returns to a cell by",
                run.traits.keeps_snapshots ? "restoring a snapshot" : "replaying actions",
              ],
              ["Run created", date(run.created_at)],
            ]}
          />
        </Card>
        <Card title="Versions">
          <SettingsList settings={run.versions} />
        </Card>
      </div>
    </div>
  );
}
