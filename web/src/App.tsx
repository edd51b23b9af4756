import { Route, Switch } from "wouter-preact";
import { RunPage } from "./views/run/RunPage";
import { RunList } from "./views/runs/RunList";

export function App() {
  return (
    <main>
      <Switch>
        <Route path="/runs/:id/*?">{({ id }) => <RunPage key={id} id={Number(id)} />}</Route>
        <Route component={RunList} />
      </Switch>
    </main>
  );
}
