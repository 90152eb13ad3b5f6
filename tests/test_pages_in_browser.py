import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from scored_folder import TURN_SECONDS, interview, run, use_mark_reader, write_silence

from hamd.review.desk import Desk
from hamd.review.server import ReviewServer
from hamd.stages.record import Recording

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "</script><img src=x onerror=alert(1)>{{ 7 }}"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
expect.set_options(timeout=10_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser, monkeypatch):
    use_mark_reader(monkeypatch)
    errors = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors


@pytest.fixture
def review(page, tmp_path):
    """The desk, with `page` open on its one interview."""
    write_silence(tmp_path / "in" / "a.wav", 70)
    desk = Desk(run(tmp_path, {"a": interview()}))
    server = ReviewServer(desk)
    threading.Thread(target=server.serve, daemon=True).start()
    page.goto(server.address)
    page.click("tbody a")
    expect(page.locator("#i1")).to_be_focused()
    return desk


def heard(page, part=0):
    """Waits until a quote has played and stopped, and returns the seconds at which it began and ended."""
    audio = page.locator("audio").nth(part)
    return audio.evaluate(
        """audio => new Promise(resolve => setInterval(() => audio.paused && audio.played.length
               && resolve([audio.played.start(0), audio.played.end(0)]), 50) + setTimeout(resolve, 10000))"""
    )


def test_a_quote_plays_its_moment_from_a_moved_study(page, tmp_path):
    name = "site 1/a #1 100% 访"
    write_silence(tmp_path / "study" / "in" / f"{name}.wav", 70)
    run(tmp_path / "study", {name: interview()})
    page.goto(((tmp_path / "study").rename(tmp_path / "moved") / "out" / "index.html").as_uri())
    page.click("tbody a")
    page.click("#i4 .quote")
    start, end = heard(page)
    assert start == pytest.approx(7 * TURN_SECONDS, abs=0.1) and 1.4 < end - start < 5
    page.click("header a")
    expect(page.locator("h1")).to_have_text("out")


def test_a_quote_in_the_second_part_of_a_recording(page, tmp_path):
    paths = tuple(str(write_silence(tmp_path / f"{seconds}.wav", seconds)) for seconds in (10, 60))
    page.goto((run(tmp_path, {"a": interview().replace(recording=Recording(paths=paths))}) / "a.html").as_uri())
    page.click("#i4 .quote")
    assert heard(page, part=1)[0] == pytest.approx(7 * TURN_SECONDS - 10, abs=0.1)


def test_without_its_recording_a_quote_leads_to_the_transcript(page, tmp_path):
    record = interview().replace(recording=Recording(paths=(str(tmp_path / "gone.wav"),)))
    page.goto((run(tmp_path, {"a": record}) / "a.html").as_uri())
    expect(page.locator("#no-audio")).to_be_visible()
    page.click("#i4 .quote")
    expect(page.locator("#t7")).to_be_in_viewport()


def test_markup_stays_text(page, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    page.goto((run(tmp_path, {name: interview(remark=MARKUP)}) / "index.html").as_uri())
    assert page.locator("img").count() == 0
    page.get_by_role("link", name=name).click()
    expect(page.locator("#t1")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0


def test_the_index_puts_concerns_first_and_sorts_filters_and_pages(page, tmp_path, monkeypatch):
    monkeypatch.setattr("hamd.reports.pages._ROWS_AT_FIRST", 2)
    records = {"a": interview(skip=()), "b": interview(skip=(1,)), "c": interview(remark="end my life")}
    page.goto((run(tmp_path, records) / "index.html").as_uri())
    shown = page.locator("tbody th:visible")
    expect(shown).to_have_text(["c", "b"])
    page.click("#more")
    for order in (["a", "c", "b"], ["c", "a", "b"]):
        page.get_by_role("button", name="Total").click()
        expect(shown).to_have_text(order)
    page.fill("#filter", "B")
    expect(shown).to_have_text(["b"])


def test_play_a_quote_correct_a_score_reload_and_find_it_kept(page, review):
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    assert heard(page)[0] == pytest.approx(2 * TURN_SECONDS, abs=0.1)
    for key in ("4", "Enter", "ArrowDown", "2"):  # without waiting for the saves
        page.keyboard.press(key)
    expect(page.locator("#total")).to_have_text("19")
    page.reload()
    expect(page.locator("#i2 .score b")).to_have_text("4")
    expect(page.locator("#severity")).to_have_text("Moderate")


def test_the_transcript_is_corrected_by_keyboard(page, review):
    page.keyboard.press("ArrowRight")
    page.keyboard.press("e")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("level 3 <b>")
    page.keyboard.press("Enter")
    expect(page.locator("#total")).to_have_text("17")
    expect(page.locator("#t1 p")).to_have_text("level 3 <b>")
    for key in ("s", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#t1")).to_have_attribute("data-scene", "2")
    page.keyboard.press("x")
    expect(page.locator("#t1 b")).to_have_text("Clinician")
    page.keyboard.press("p")
    expect(page.locator("#t1 b")).to_have_text("Patient")


def test_two_tabs_lose_nothing(page, review):
    other = page.context.new_page()
    other.goto(page.url)
    other.click("#i1 [data-score='4']")
    expect(other.locator("#status")).to_have_text("Saved")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("e")
    page.fill("textarea", "level 2")
    page.keyboard.press("Enter")
    expect(page.locator("#draft-note")).to_contain_text("changed elsewhere")
    expect(page.locator("textarea")).to_have_value("level 2")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Saved")
    record = review.folder.read("a")
    assert (record.turns[1].text, record.assessment.items[0].review.score) == ("level 2", 4)
