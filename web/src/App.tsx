import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { Link, Route, Switch, useLocation } from "wouter-preact";
import { isConnected, isSignedOut } from "./api/client";
import { useLoad } from "./api/query";
import { loadSession, signIn, takeLinkedToken } from "./api/session";
import { ActionForm, announce, Toast } from "./components/Actions";
import { Empty, Loaded, Notice } from "./components/Feedback";
import { Card } from "./components/Layout";
import { TopBar } from "./components/TopBar";
import { useStore } from "./state/store";
import { Compare } from "./views/compare/Compare";
import { JobList } from "./views/jobs/JobList";
import { JobPage } from "./views/jobs/JobPage";
import { NewTraining } from "./views/jobs/NewTraining";
import { RunPage } from "./views/run/RunPage";
import { NewRun } from "./views/runs/NewRun";
import { RunList } from "./views/runs/RunList";

function SignIn() {
  return (
    <div class="narrow">
      <Card title="This service needs its token">
        <ActionForm submitLabel="Sign in" submit={(data) => signIn(String(data.get("token")))}>
          <label class="field">
            <span>Token</span>
            <input name="token" type="password" required autocomplete="current-password" />
            <small>It is in the link that the service printed when it started, or in GOEXPLORE_TOKEN.</small>
          </label>
        </ActionForm>
      </Card>
    </div>
  );
}

function Pages() {
  const [error, reset] = useErrorBoundary((caught) => console.error(caught));
  const [path] = useLocation();
  useEffect(() => {
    reset();
    scrollTo(0, 0);
  }, [path]);
  if (error)
    return (
      <Notice tone="danger">This page failed ({String(error)}). Reload it, and report the fault.</Notice>
    );
  return (
    <Switch>
      <Route path="/" component={RunList} />
      <Route path="/runs/new" component={NewRun} />
      <Route path="/runs/:id/*?">{({ id }) => <RunPage key={id} id={Number(id)} />}</Route>
      <Route path="/compare" component={Compare} />
      <Route path="/robustify" component={JobList} />
      <Route path="/robustify/new" component={NewTraining} />
      <Route path="/robustify/:id">{({ id }) => <JobPage key={id} id={Number(id)} />}</Route>
      <Route>
        <Empty title="There is no such page">
          <Link href="/">Back to the runs</Link>
        </Empty>
      </Route>
    </Switch>
  );
}

export function App() {
  const [token, setToken] = useState(takeLinkedToken);
  useEffect(() => addEventListener("hashchange", () => setToken(takeLinkedToken())), []);
  const start = useLoad([token], async () => {
    if (token) await signIn(token).catch((error: Error) => announce(error.message, true));
    setToken(null);
    await loadSession();
    return true;
  });
  const needsToken = useStore(isSignedOut);
  return (
    <>
      <TopBar />
      <main>
        {!useStore(isConnected) && (
          <Notice tone="warning">
            <p>
              <strong>Disconnected.</strong> The service has stopped or cannot be reached. Start it again with{" "}
              <code>goexplore serve</code>, and this page will carry on by itself.
            </p>
          </Notice>
        )}
        <Loaded query={start} what="goexplore">
          {() => (needsToken ? <SignIn /> : <Pages />)}
        </Loaded>
        <Toast />
      </main>
    </>
  );
}
