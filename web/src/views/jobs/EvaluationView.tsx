import { api, type Schemas } from "../../api/client";
import { useQuery } from "../../api/query";
import { Pager, Toolbar } from "../../components/Controls";
import { Empty, Loaded } from "../../components/Feedback";
import { Card, Stat } from "../../components/Layout";
import { compact, number } from "../../format";
import { Player } from "../../player/Player";
import { VideoButtons } from "../../player/VideoButtons";
import { setParams, useIndex, useNumber } from "../../state/url";
import { intervalText } from "./Evaluations";
import { type Evaluation, inJob } from "./jobs";

type Episode = Schemas["Episode"];

const PAGE_SIZE = 100;

function EpisodeReplay({ job, episode }: { job: Evaluation; episode: Episode }) {
  const params = { path: { job_id: job.id, index: episode.index } };
  const replay = useQuery([], () => api.GET("/api/v1/jobs/{job_id}/episodes/{index}/replay", { params }));
  const downloads = replay.data && (
    <Toolbar>
      <span class="muted">Download</span>
      <VideoButtons replay={replay.data} fileName={`${job.policy_name}-episode-${episode.index}`} />
    </Toolbar>
  );
  return (
    <Card title={`Episode ${episode.index}`} aside={downloads}>
      <Loaded query={replay} what="the replay">
        {(opened) => <Player key={opened.id} replay={opened} />}
      </Loaded>
    </Card>
  );
}

function Episodes({ job, episodes }: { job: Evaluation; episodes: Episode[] }) {
  const [index] = useNumber("episode");
  const pages = Math.ceil(episodes.length / PAGE_SIZE);
  const [page, setPage] = useIndex("page", pages - 1);
  const shown = episodes.find((episode) => episode.index === index) ?? episodes[0];
  if (!shown) {
    return (
      <Empty title="No episode has finished yet">
        <p>Each one appears here, with its replay, as soon as a worker has played it.</p>
      </Empty>
    );
  }
  const scores = episodes.map((episode) => episode.score);
  const [low, high] = [Math.min(0, ...scores), Math.max(0, ...scores)];
  return (
    <div class="columns">
      <EpisodeReplay key={shown.index} job={job} episode={shown} />
      <Card title="Score of each episode" aside={<Pager page={page} pages={pages} onChange={setPage} />}>
        <p class="muted">In the order that they were started. Pick one to watch it; * was cut short.</p>
        <div class="episodes">
          {episodes.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE).map((episode) => (
            <button
              key={episode.index}
              type="button"
              title={`Episode ${episode.index}: ${number(episode.frames)} frames, seed ${episode.seed}`}
              aria-pressed={episode === shown}
              style={{ "--share": `${(100 * (episode.score - low)) / (high - low || 1)}%` }}
              onClick={() => setParams({ episode: episode.index, step: null })}
            >
              {compact(episode.score)}
              {episode.cut_short && "*"}
            </button>
          ))}
        </div>
      </Card>
    </div>
  );
}

export function EvaluationView({ job }: { job: Evaluation }) {
  const episodes = useQuery([job.played], () => api.GET("/api/v1/jobs/{job_id}/episodes", inJob(job.id)));
  const note = job.mean === null ? "once every episode is in" : "the mean, from the true start";
  return (
    <>
      <dl class="stats">
        <Stat label="Policy score" value={number(job.mean)} note={note} />
        <Stat label="95% interval" value={intervalText(job)} note="bootstrap, of the mean" />
        <Stat
          label="Episodes"
          value={`${job.played} of ${job.settings.episodes}`}
          note={`${job.cut_short} cut short`}
        />
        <Stat label="Trained for" value={compact(job.policy_frames)} note="frames" />
      </dl>
      <Loaded query={episodes} what="the episodes">
        {(played) => <Episodes job={job} episodes={played} />}
      </Loaded>
    </>
  );
}
