"""Each view, used as a researcher would use it."""

import csv
import json
import re
from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from goexplore_explore.worker import explore
from tests.support.services import new_run
from tests.web.browsing import HOSTILE_NAME, NO_ICE, canvas_pixels, expect_step, params, press


def download(page, name):
    with page.expect_download() as started:
        page.get_by_text(name, exact=True).click()
    return started.value.path().read_bytes()


def stat(page, label):
    return page.locator(".stat").filter(has=page.get_by_text(label, exact=True)).locator("strong")


def test_the_list_shows_names_as_text_and_leads_to_a_run(page, site):
    page.goto("/")
    expect(page.get_by_role("link", name="=1+1")).to_be_visible()
    page.get_by_label("Search the runs").fill("Cells = domain")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody img")).to_have_js_property("naturalWidth", 160)
    page.get_by_role("link", name=HOSTILE_NAME).click()
    expect(page.locator("h1")).to_have_text(HOSTILE_NAME)
    expect(stat(page, "Cells")).to_have_text(str(site.montezuma.cells))

    chart = page.get_by_role("img", name="Cells against frames")
    chart.drag_to(chart, source_position={"x": 150, "y": 50}, target_position={"x": 300, "y": 50})
    expect(page.get_by_text("Reset zoom")).to_be_visible()
    low, high = map(float, params(page)["zoom"].split("_"))
    assert 0 < low < high < site.montezuma.frames
    press(page, "Time")
    page.reload()
    expect(page.get_by_role("img", name="Rooms against seconds")).to_be_visible()

    page.keyboard.press("6")
    expect(page.get_by_label("Versions")).to_contain_text(site.montezuma.versions["ale-py"])


def test_a_run_from_its_form_to_its_deletion(page, site):
    page.expected_errors += ["422", "404"]
    page.goto("/runs/new")
    page.get_by_label("Env", exact=True).fill("FrozenLak-v1")
    page.get_by_label("Frames", exact=True).fill(" 2k ")
    page.get_by_label("Heuristic", exact=True).fill("ucb")
    page.get_by_text("More settings").click()
    page.get_by_label("Env options").fill(json.dumps(NO_ICE))
    page.get_by_label("Lease steps").fill("1,000")
    page.locator("summary", has_text="Heuristic options").click()
    page.get_by_label("Prior wins").fill("2.5")
    press(page, "Start the run")
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'FrozenLake-v1'")
    page.get_by_label("Env", exact=True).fill("FrozenLake-v1")
    press(page, "Start the run")

    expect(page.get_by_text(f"goexplore worker explore --url {site.url}")).to_be_visible()
    run = site.client.runs()[-1]
    assert (run.settings.frames, run.settings.lease_steps, run.settings.env_options) == (2000, 1000, NO_ICE)
    assert run.settings.heuristic_options["prior_wins"] == 2.5
    status = page.locator(".heading .status")
    for button, result in (("Pause", "paused"), ("Resume", "waiting")):
        press(page, button)
        expect(status).to_have_text(result)

    explore(site.client, run.id)
    expect(stat(page, "Frames")).to_have_text("2K")
    expect(page.get_by_role("img", name="Cells against frames")).to_be_visible()
    page.get_by_role("link", name="Workers").click()
    expect(page.locator("tbody")).to_contain_text(site.client.workers(run.id)[0].name)

    press(page, "Extend…")
    page.get_by_label("Frames in all").fill("1.5M")
    page.keyboard.press("Enter")
    expect(status).to_have_text("waiting")
    assert site.client.run(run.id).settings.frames == 1_500_000
    press(page, "Delete…")
    press(page, "Delete")
    expect(page.locator("h1")).to_have_text("Runs")
    assert run.id not in [other.id for other in site.client.runs()]


def test_the_gallery_sorts_filters_and_pages(page, site):
    def expect_cells(**query):
        cells = site.client.cells(run.id, limit=48, **query).cells
        expect(page.locator(".tile")).to_have_text(
            [re.compile(f"#{cell.id}{cell.length} ") for cell in cells]
        )

    run = site.pacman
    assert run.cells > 48
    page.goto(f"/runs/{run.id}/gallery")
    expect_cells()
    page.keyboard.press("ArrowRight")
    expect_cells(offset=48)
    page.get_by_label("Sort by").select_option("length")
    press(page, "Lowest")
    page.get_by_label("Filter").fill("Length ≥ 70, and id < 1,000")
    page.keyboard.press("Enter")
    page.reload()
    expect_cells(sort="length", descending=False, where=["length>=70", "id<1000"])

    page.get_by_label("Open a cell by id").fill("3")
    page.keyboard.press("Enter")
    expect(page.get_by_alt_text("as the representation keeps it")).to_have_js_property("naturalWidth", 11)
    page.go_back()
    expect(page.get_by_label("Filter")).to_have_value("Length ≥ 70, and id < 1,000")


def test_the_map_of_rooms_grows_and_opens_cells(page, site):
    run = site.montezuma
    page.goto(f"/runs/{run.id}/map?room=1")
    expect(page.locator(".room img")).to_have_js_property("naturalWidth", 160)
    press(page, "Weight")
    expect(page.locator(".scale")).to_contain_text("%")
    heat = page.get_by_label(re.compile("^Room 1"))
    painted = np.count_nonzero(canvas_pixels(heat))
    page.get_by_label("Frames explored").fill("0")
    expect(page).to_have_url(re.compile("growth=0"))
    assert 0 < np.count_nonzero(canvas_pixels(heat)) < painted / 10

    start, box = site.client.cell(run.id, 0).features, heat.bounding_box()
    heat.hover(position={"x": box["width"] * start["x"] / 160, "y": box["height"] * (start["y"] - 48) / 160})
    expect(page.locator(".spot-tip")).to_contain_text("#0,")
    press(page, "Replay growth")
    expect(page.locator(".growth")).not_to_have_text("0 frames")
    press(page, "Pause")
    heat.press("ArrowRight")
    heat.press("Enter")
    expect(page).to_have_url(re.compile(r"/cells/\d+$"))

    page.goto(f"/runs/{run.id}/map?only.level=2")
    expect(page.get_by_text("No cell matches")).to_be_visible()
    page.get_by_label("Level").select_option("1")
    expect(heat).to_be_visible()


def test_other_runs_get_a_map_of_places_or_of_scores(page, site):
    page.goto(f"/runs/{site.pacman.id}/map")
    expect(page.get_by_label("Score against length")).to_be_visible()
    page.goto(f"/runs/{site.lake.id}/map")
    heat = page.get_by_label("Y against x")
    box = heat.bounding_box()
    heat.click(position={"x": box["width"] * 3 / 8, "y": box["height"] / 8})
    expect(page.locator(".chips")).to_have_text("x 1y 0")


def test_the_player_steps_seeks_plays_and_saves(page, site):
    run = site.pacman
    cell = site.client.cell(run.id, run.best_cell)
    page.goto(f"/runs/{run.id}/cells/{cell.id}?step=31")
    expect_step(page, 31)
    expect(page.get_by_label("Ancestors")).to_contain_text("step 0")
    expect(page.get_by_label("Why it is chosen")).to_contain_text("chance to be next")
    for key, step in (("ArrowRight", 32), ("Shift+ArrowLeft", 22), ("End", cell.length)):
        page.keyboard.press(key)
        expect_step(page, step)
    frame = np.array(Image.open(BytesIO(site.client.frame_png(run.id, cell.id))).convert("RGB"))
    assert canvas_pixels(page.locator(".screen canvas")) == frame[..., 0].ravel().tolist()
    expect(page.locator(".readout")).to_contain_text(f"Score {cell.score:g}")

    page.get_by_label("Step", exact=True).fill("0")
    page.keyboard.press("n")
    expect(page.locator(".readout")).to_contain_text("Score 10 (+10)")
    page.get_by_label("Speed").select_option("16")
    press(page, "Play")
    expect(page).to_have_url(re.compile(f"step={cell.length}"))

    assert download(page, "GIF").startswith(b"GIF89a")
    assert download(page, "Snapshot") == site.client.snapshot(run.id, cell.id)
    assert json.loads(download(page, "Trajectory"))["score"] == cell.score
    press(page, "Explore from here")
    expect(page.get_by_text(f"The next lease starts from cell {cell.id}")).to_be_visible()


def test_a_seek_is_not_undone_by_the_address_catching_up(page, site):
    page.goto(f"/runs/{site.pacman.id}/cells/{site.pacman.best_cell}")
    expect_step(page, 0)
    page.evaluate("""() => addEventListener('replaceState', () => {
        dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'}))
    }, {once: true})""")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("step=2$"))
    expect_step(page, 2)


def test_cells_fitted_to_memory_show_the_bytes_they_read(page, site):
    run = new_run(
        site.client, cells="downscaled", cell_options={"layout": {"position": [[42, 8]], "area": [3]}}
    )
    page.goto(f"/runs/{run.id}/cells/0")
    expect(page.locator(".memory [style]")).to_have_text(["01", "4d"])  # room 1, and x = 77


def test_comparing_puts_seeds_in_bands(page, site):
    runs = [site.lake, *site.other_lakes]
    page.goto("/")
    for run in runs:
        page.get_by_label(f"Pick {run.name}").check()
    page.get_by_role("link", name="Compare 3 runs").click()
    labels = page.locator(".legend").first.locator("span")
    expect(labels).to_have_text([f"{site.lake.settings.heuristic} (2 seeds)", runs[2].name])
    expect(page.locator("thead")).to_contain_text("seed")
    expect(page.locator("thead")).not_to_contain_text("lease_steps")
    page.get_by_label("Seeds as bands").uncheck()
    expect(labels).to_have_text([run.name for run in runs])
    rows = list(csv.DictReader(download(page, "Download CSV").decode().splitlines()))
    assert (rows[0]["run"], rows[-1]["frames"]) == ("'=1+1", str(runs[2].frames))


def test_a_training_leads_to_its_policy_playing(page, site, jobs):
    page.goto("/robustify")
    page.get_by_role("link", name=HOSTILE_NAME).click()
    expect(page.locator(".demo .window")).to_have_count(len(jobs.training.maps[0].windows))
    expect(page.get_by_role("img", name=re.compile("^Start point"))).to_be_visible()
    expect(page.get_by_role("img", name=re.compile("^Approximate KL"))).to_be_visible()
    page.get_by_role("link", name="Watch").click()
    expect(stat(page, "Episodes")).to_have_text("3 of 3")
    page.locator(".episodes button").last.click()
    expect(page.get_by_label("Episode 2", exact=True)).to_contain_text("Step 0")
    page.keyboard.press("End")
    expect_step(page, site.client.episodes(jobs.evaluation.id)[2].frames)
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_role("link", name="its training").click()
    press(page, "Evaluate…")
    page.get_by_role("dialog").get_by_label("Episodes").fill("7")
    press(page, "Evaluate")
    expect(page.get_by_text("0 of 7")).to_be_visible()
    site.client.delete_job(site.client.jobs()[-1].id)


def test_robustify_this_queues_the_cell(page, site):
    run = site.other_lakes[0]
    page.goto(f"/runs/{run.id}/cells/{run.best_cell}")
    page.get_by_role("link", name="Robustify this").click()
    page.get_by_label("Frames", exact=True).fill("5k")
    press(page, "Start training")
    expect(page.get_by_text("goexplore worker robustify")).to_be_visible()
    job = site.client.jobs()[-1]
    assert (job.settings.frames, job.settings.demos[0].cell) == (5000, run.best_cell)
    press(page, "Stop")
    expect(page.locator(".heading .status")).to_have_text("cancelled")


def test_a_failed_workers_error_is_shown_as_text(page, site):
    run = new_run(site.client, "FrozenLake-v1")
    site.client.leave(run.id, HOSTILE_NAME, "<b>out of memory</b>")
    page.goto(f"/runs/{run.id}/workers")
    expect(page.locator("tbody")).to_contain_text(f"{HOSTILE_NAME}failed")
    expect(page.locator("tbody")).to_contain_text("<b>out of memory</b>")


def test_the_api_is_documented_without_the_internet(page):
    response = page.goto("/docs")
    expect(page.get_by_text("Take Lease")).to_be_visible()
    assert "default-src 'self'" in response.headers["content-security-policy"]
