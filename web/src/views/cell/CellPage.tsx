import { api, frameUrl, inCell, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { Loaded } from "../../components/Feedback";
import { Card, Facts } from "../../components/Layout";
import { number, words } from "../../format";

export function CellPage({ run, id }: { run: Run; id: number }) {
  const query = useQuery([id], () => api.GET("/api/v1/runs/{run_id}/cells/{cell_id}", inCell(run.id, id)));
  const names = ["score", "length", "seen", "chosen"] as const;
  return (
    <Loaded query={query} what="the cell">
      {(cell) => (
        <Card title={`Cell ${cell.id}`}>
          <img class="frame" src={frameUrl(run.id, cell)} alt="The cell's frame" />
          <Facts facts={names.map((name) => [words(name), number(cell[name])])} />
        </Card>
      )}
    </Loaded>
  );
}
