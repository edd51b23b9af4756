import { Link } from "wouter-preact";
import { api, type Cell, frameUrl, inCell, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { Pager } from "../../components/Controls";
import { Loaded } from "../../components/Feedback";
import { Card } from "../../components/Layout";
import { count, number } from "../../format";
import { setParams, useIndex } from "../../state/url";

const PAGE_SIZE = 24;

export function Ancestors({ run, cell }: { run: Run; cell: Cell }) {
  const query = useQuery([], () =>
    api.GET("/api/v1/runs/{run_id}/cells/{cell_id}/ancestors", inCell(run.id, cell.id)),
  );
  const pages = Math.ceil((query.data?.length ?? 0) / PAGE_SIZE);
  const [page, setPage] = useIndex("ancestors", pages - 1);
  function showInReplay(step: number) {
    setParams({ step });
    document.querySelector(".player")?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  return (
    <Card title="Ancestors" aside={<Pager page={page} pages={pages} onChange={setPage} />}>
      <Loaded query={query} what="the ancestors">
        {(ancestors) => (
          <>
            <p class="muted">
              Exploration returned to {count(ancestors.length, "cell")} on the way here, the latest first. One
              that is marked “improved” has since been reached by a better trajectory.
            </p>
            <ol class="tiles ancestors">
              {ancestors
                .toReversed()
                .slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
                .map(({ step, cell: ancestor, is_replaced }) => (
                  <li key={step} class="tile">
                    <Link href={`/runs/${run.id}/cells/${ancestor.id}`}>
                      <img
                        class="frame"
                        src={frameUrl(run.id, ancestor)}
                        alt={`Cell ${ancestor.id}`}
                        loading="lazy"
                      />
                    </Link>
                    <span>
                      <button type="button" title="Show it in the replay" onClick={() => showInReplay(step)}>
                        step {number(step)}
                      </button>
                      <small>{is_replaced ? "improved" : `#${ancestor.id}`}</small>
                    </span>
                  </li>
                ))}
            </ol>
          </>
        )}
      </Loaded>
    </Card>
  );
}
