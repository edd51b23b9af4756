import { api, type Cell, inCell, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { Loaded } from "../../components/Feedback";
import { Card, type Fact, Facts } from "../../components/Layout";
import { number, percent, words } from "../../format";

export function Weight({ run, cell }: { run: Run; cell: Cell }) {
  const query = useQuery([], () =>
    api.GET("/api/v1/runs/{run_id}/cells/{cell_id}/weight", inCell(run.id, cell.id)),
  );
  return (
    <Card title="Why it is chosen" aside={<small>{run.settings.heuristic}</small>}>
      <Loaded query={query} what="its weight">
        {({ probability, weight, parts }) => {
          const terms = Object.entries(parts).map(
            ([name, value]): Fact => [words(name), value === null ? "not scored yet" : number(value)],
          );
          const isSelectable = cell.state === "active" && !cell.is_episode_end;
          return (
            <>
              <p>
                <strong class="large">{percent(probability)}</strong>
                <br />
                <span class="muted">
                  {isSelectable
                    ? `chance to be next, ${number(Number((probability * run.cells).toPrecision(2)))}× the average`
                    : `It is ${cell.is_episode_end ? "the end of an episode" : cell.state}, so it is never chosen.`}
                </span>
              </p>
              <Facts facts={[...terms, ["Weight", number(weight), terms.length ? "from those terms" : ""]]} />
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
