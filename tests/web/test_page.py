"""The page, in headless Chromium."""

import base64
import json
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from reelsift import Collection
from tests.web.serving import NASTY, TOKEN, serving

BADGE = 70 / 256, 50 / 192, 180 / 256, 150 / 192  # in the archive's image
SEND_FILE = """([kind, name, content]) => {
  const files = new DataTransfer();
  files.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
  document.dispatchEvent(kind === "paste"
    ? new ClipboardEvent(kind, { clipboardData: files })
    : new DragEvent(kind, { dataTransfer: files }));
}"""

expect.set_options(timeout=60_000)


@contextmanager
def opened(browser, client):
    """Fails on any script error, pop-up, breach of the policy or request to another site."""
    faults, address = [], str(client.base_url)
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda asked: address in asked.url or faults.append(asked.url))
        page.goto(address)
        yield page
    assert not faults


@pytest.fixture
def page(browser, client):
    with opened(browser, client) as page:
        yield page


@contextmanager
def searching(page):
    with page.expect_response("**/api/search"):
        yield
    expect(page.locator("#search-results")).to_have_attribute("aria-busy", "false")


def send(page, kind, name, content):
    with searching(page):
        page.evaluate(SEND_FILE, [kind, name, base64.b64encode(content).decode()])


def drag(page, left, top, right, bottom):
    area = page.locator("#editor canvas").bounding_box()
    page.mouse.move(area["x"] + left * area["width"], area["y"] + top * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + right * area["width"], area["y"] + bottom * area["height"], steps=3)
    page.mouse.up()


def outline(page):
    """The bounds of what is outlined in c_4, whose badge is at 120,70 to 230,170."""
    points = page.locator(".card", has_text="c_4").locator("polygon").get_attribute("points")
    left, top, _, _, right, bottom, _, _ = map(float, re.split("[ ,]", points))
    return pytest.approx([left, top, right, bottom], abs=5)


def test_from_upload_to_playback_and_on_to_the_next_query(page, archive):
    expect(page.get_by_text("What are you looking for?")).to_be_visible()
    expect(page.get_by_text("can't be searched by words")).to_be_visible()
    with searching(page):
        page.set_input_files("#files", archive.image)
    page.click(".chip")
    drag(page, *BADGE)
    with searching(page):
        page.click("#done")
    assert outline(page) == [120, 70, 230, 170]
    card = page.locator(".card", has_text="c_4")
    expect(card).to_contain_text("0:03.0 – 0:04.0")  # noqa: RUF001
    expect(card.locator("img")).to_have_js_property("naturalWidth", 256)

    card.locator(".frame").click()
    expect(page.locator("video")).to_have_js_property("ended", True)
    assert page.locator("video").evaluate("v => [v.videoWidth, Math.round(v.duration)]") == [256, 1]
    page.click("#earlier")
    page.wait_for_function("() => document.querySelector('video').duration > 2.9")
    page.locator("video").evaluate("v => { v.pause(); v.currentTime = 1.5 }")
    with searching(page):
        page.click("#use-frame")
    expect(page.locator(".chip")).to_have_attribute("title", "c.mp4 at 0:01.5")
    expect(page.locator(".card").first).to_contain_text("c_2")


def test_a_pasted_picture_takes_a_painted_mask(page, archive):
    send(page, "paste", "pasted.png", archive.image.read_bytes())
    page.click(".chip")
    page.get_by_text("Paint", exact=True).click()
    page.fill("#brush", "20")  # 51 pixels of the image
    for y in (76, 124):
        drag(page, 96 / 256, y / 192, 154 / 256, y / 192)
    with searching(page):
        page.click("#done")
    assert outline(page) == [120, 70, 230, 170]


def test_the_keyboard_alone_boxes_marks_refines_and_plays(page, archive):
    send(page, "drop", "dropped.png", archive.image.read_bytes())
    page.locator(".chip").press("Enter")
    page.keyboard.press("ArrowRight")
    with searching(page):
        page.keyboard.press("Enter")
    assert outline(page) == [119, 68, 247, 164]
    names = page.locator(".name").all_inner_texts()
    page.locator("[aria-label=Export]").first.press("Tab")
    for key in ("n", "ArrowRight", "ArrowRight", "y"):
        page.keyboard.press(key)
    with searching(page):
        page.keyboard.press("r")
    refined = page.locator(".name").all_inner_texts()
    assert (refined[0], names[0] in refined) == (names[2], False)
    page.keyboard.press("Enter")
    expect(page.locator("video")).to_have_js_property("ended", True)
    page.keyboard.press("Escape")
    expect(page.locator(".frame").first).to_be_focused()


def test_names_stay_text_through_filters_groups_exports_and_the_store(page, archive, home):
    send(page, "drop", f"{NASTY}.png", archive.image.read_bytes())
    expect(page.locator(".chip")).to_have_attribute("title", f"{NASTY}.png")
    with searching(page):
        page.fill("[name=until]", "2021-01-01")
    page.get_by_label("Group by video").first.check()
    expect(page.locator("h3")).to_contain_text([f"{NASTY}.mp4"])
    expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 256)
    with page.expect_download() as download:
        page.get_by_label("Export").first.select_option("json")
    lines = download.value.path().read_text().splitlines()
    assert {json.loads(line)["video"] for line in lines} == {str(home.old)}
    page.locator(".frame").first.click()
    expect(page.locator("#player-path")).to_have_text(str(home.old))
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Store").click()
    page.get_by_label("Videos to list").select_option("refused")
    expect(page.locator("tbody tr")).to_contain_text([f"{NASTY}-empty.mp4empty: "])
    assert page.locator("img[src=x]").count() == 0


def test_failures_say_what_happened(page):
    send(page, "drop", f"{NASTY}.txt", b"no picture")
    expect(page.locator(".notice.alert")).to_contain_text("not a readable image")
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".notice.alert")).to_contain_text("can't be reached")


def test_words_are_sent_with_their_preset(browser, client):
    """The store has no such preset, so its state is given one."""
    state = client.get("/api/status").json() | {"text_presets": ["neural"]}
    with opened(browser, client) as page:
        page.route("**/api/status", lambda route: route.fulfill(json=state))
        page.reload()
        page.fill("#words", "a <b>badge")
        with page.expect_request("**/api/search") as asked:
            page.keyboard.press("Enter")
        assert '"text":"a <b>badge","preset":"neural"' in asked.value.post_data


def test_signing_in_to_an_empty_store_that_then_gets_events(browser, events, tmp_path):
    with serving(tmp_path, REELSIFT_TOKEN=TOKEN) as client, opened(browser, client) as page:
        assert client.get("/api/status").status_code == 401
        page.get_by_label("Token", exact=True).fill("the wrong one")
        page.keyboard.press("Enter")
        expect(page.get_by_text("did not accept")).to_be_visible()
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#trouble")).to_contain_text("is empty")
        assert TOKEN not in json.dumps(page.context.cookies())

        collection = Collection(tmp_path)
        collection.train(events.labels, "moves")
        collection.ingest(events.unseen, "events")
        client.headers["Authorization"] = f"Bearer {TOKEN}"
        newest = client.get("/api/status").json()["snapshot"]
        expect(page.locator("body")).to_have_attribute("data-snapshot", str(newest))
        page.get_by_role("link", name="Events").click()
        page.select_option("#label", "whistle")
        page.fill("[name=folder]", str(events.unseen))
        page.keyboard.press("Enter")
        expect(page.locator("#event-results .card")).to_have_count(12)
        best = page.locator("#event-results .card").first
        expect(best).to_contain_text(re.compile("whistle.*detected"))
        expect(best.locator("img")).to_have_js_property("naturalWidth", 128)
        with page.expect_download() as download:
            page.get_by_label("Export").last.select_option("trecvid")
        assert download.value.suggested_filename == "hits.csv"
