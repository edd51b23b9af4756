import { Link, Route, Switch } from "wouter-preact";
import { api, inRun } from "../../api/client";
import { useQuery } from "../../api/query";
import { Loaded } from "../../components/Feedback";
import { CellPage } from "../cell/CellPage";
import { Gallery } from "./Gallery";
import { Overview } from "./Overview";

export function RunPage({ id }: { id: number }) {
  const query = useQuery([id], () => api.GET("/api/v1/runs/{run_id}", inRun(id)), 1500);
  return (
    <Loaded query={query} what="the run">
      {(run) => (
        <>
          <h1>{run.name}</h1>
          <nav class="tabs">
            <Link href={`/runs/${id}`}>Overview</Link>
            <Link href={`/runs/${id}/gallery`}>Gallery</Link>
          </nav>
          <Switch>
            <Route path="/runs/:id/gallery">{() => <Gallery run={run} />}</Route>
            <Route path="/runs/:id/cells/:cell">
              {({ cell }) => <CellPage run={run} id={Number(cell)} />}
            </Route>
            <Route>{() => <Overview run={run} />}</Route>
          </Switch>
        </>
      )}
    </Loaded>
  );
}
