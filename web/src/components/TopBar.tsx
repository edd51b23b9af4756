import { useState } from "preact/hooks";
import { Link, useLocation } from "wouter-preact";
import { isSignedOut } from "../api/client";
import { isLive } from "../api/query";
import { session, signOut } from "../api/session";
import { useKeys } from "../state/keys";
import { useStore } from "../state/store";
import { theme, toggleTheme } from "../state/theme";
import { ActionButton, Dialog } from "./Actions";
import { Toggle } from "./Controls";
import { Command } from "./Feedback";
import { Facts, Status } from "./Layout";

const SECTIONS = [
  ["Runs", "/"],
  ["Compare", "/compare"],
  ["Robustify", "/robustify"],
] as const;

const KEYS: [string, string][] = [
  ["Go to one of a run's views", "1 … 6"],
  ["Turn the gallery's page", "← →"],
  ["Move on the map, and open a cell", "← ↑ → ↓ Enter"],
  ["Play or pause a replay", "Space"],
  ["One step, or ten with Shift", "← →"],
  ["Previous or next reward", "p n"],
  ["Slower or faster", "- +"],
  ["Start or end", "Home End"],
];

function Account() {
  const current = useStore(session);
  const [isSharing, setSharing] = useState(false);
  if (useStore(isSignedOut) || !current?.needs_token) return null;
  const page = location.origin + location.pathname + location.search;
  return (
    <>
      {current.access === "read" && <Status status="read only" />}
      {current.read_token && (
        <button type="button" onClick={() => setSharing(true)}>
          Share
        </button>
      )}
      <ActionButton label="Sign out" act={signOut} onlyReads />
      {isSharing && (
        <Dialog title="Share this view" onClose={() => setSharing(false)}>
          <p>Anyone with this link can see every run here, but change nothing.</p>
          <Command text={`${page}#token=${current.read_token}`} />
          <CloseButton />
        </Dialog>
      )}
    </>
  );
}

function CloseButton() {
  return (
    <form method="dialog">
      <button type="submit">Close</button>
    </form>
  );
}

export function TopBar() {
  const [path] = useLocation();
  const [showsKeys, setShowsKeys] = useState(false);
  useKeys({ "?": () => setShowsKeys(true) });
  const current = SECTIONS.findLast(([, href]) => path.startsWith(href));
  return (
    <header class="top-bar">
      <Link class="brand" href="/">
        <img src="/icon.svg" alt="" width={24} height={24} />
        goexplore
      </Link>
      <nav aria-label="Sections">
        {SECTIONS.map((section) => (
          <Link key={section[1]} href={section[1]} aria-current={section === current ? "page" : undefined}>
            {section[0]}
          </Link>
        ))}
        <a href="/docs">API</a>
      </nav>
      <div class="toolbar">
        <Toggle label="Live" value={useStore(isLive)} onChange={(live) => isLive.set(live)} />
        <button type="button" onClick={toggleTheme}>
          {useStore(theme) === "dark" ? "Light" : "Dark"}
        </button>
        <button type="button" class="wide-only" onClick={() => setShowsKeys(true)}>
          Keys
        </button>
        <Account />
      </div>
      {showsKeys && (
        <Dialog title="Keyboard shortcuts" onClose={() => setShowsKeys(false)}>
          <Facts facts={KEYS.map(([effect, keys]) => [effect, <kbd key={keys}>{keys}</kbd>])} />
          <CloseButton />
        </Dialog>
      )}
    </header>
  );
}
