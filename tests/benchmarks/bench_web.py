"""The server beside the Python API, the page's actions, and memory over many queries"""

import itertools
import time
from statistics import median

import psutil

from reelsift import Collection, Example
from reelsift.formats.topics import read_topics
from tests.benchmarks.harness import INSTANCES, cost, row, table
from tests.web.serving import chromium, serving

LOGOS = INSTANCES / "logos"
VISIBLE_FRAMES_ARE_IN = """() => {
  const seen = [...document.querySelectorAll(".card img")]
    .filter((image) => image.getBoundingClientRect().top < innerHeight);
  return seen.length && seen.every((image) => image.naturalWidth);
}"""


def ask(client, examples, **query):
    pictures = [{"source": 2 * n, "mask": 2 * n + 1} for n in range(len(examples))]
    files = itertools.chain(*examples)
    return client.search(*files, pictures=pictures, **query).raise_for_status().json()


def http_beside_api(client, collection, topics, repeats):
    """Both start from the files and end with up to 1,000 hits, and they take turns."""
    table("Warm query", "API (ms)", "HTTP (ms)", "HTTP / API")
    for count, name in ((1, "One picture"), (5, "Five pictures")):
        fastest = []
        for own in (examples[:count] for examples in topics):
            ways = (
                lambda own=own: collection.search([Example.load(*pair) for pair in own]),
                lambda own=own: ask(client, own),
            )
            turns = [[cost(way).seconds for way in ways] for _ in range(1 + repeats)]
            fastest.append(list(map(min, zip(*turns[1:], strict=True))))
        api, http = (1000 * sum(each) / len(topics) for each in zip(*fastest, strict=True))
        row(name, api, http, f"{http / api:.2f}x")


def page_actions(client, topics):
    """From the action until the frames in view have loaded, or the video moves."""

    def timed(action, until=VISIBLE_FRAMES_ARE_IN):
        start = time.perf_counter()
        action()
        page.wait_for_function(until)
        return 1000 * (time.perf_counter() - start)

    def searching(action):
        with page.expect_response("**/api/search"):
            action()

    def box():
        page.locator(".chip").press("Enter")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")

    def refine():
        for key in ("y", "ArrowRight", "n", "r"):
            page.keyboard.press(key)

    def export():
        with page.expect_download():
            page.get_by_label("Export").first.select_option("csv")

    def visit(image):
        has_state = "() => document.body.dataset.snapshot"
        yield "Open the page", timed(lambda: page.goto(str(client.base_url)), has_state)
        yield "Add a picture", timed(lambda: page.set_input_files("#files", image))
        yield "Draw a box", timed(lambda: searching(box))
        is_playing = "() => document.querySelector('video').currentTime > 0"
        yield "Play a hit", timed(lambda: page.locator(".frame").first.click(), is_playing)
        page.keyboard.press("Escape")
        yield "Mark two hits and refine", timed(lambda: searching(refine))
        yield "Search with a frame", timed(lambda: searching(lambda: page.keyboard.press("s")))
        yield "Group by video", timed(page.get_by_label("Group by video").first.check)
        yield "Export", timed(export)

    visits = []
    with chromium() as browser:
        for examples in topics:
            with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                visits.append(dict(visit(examples[0].image)))
    table("On the page", "Median (ms)", "Slowest (ms)")
    for action in visits[0]:
        times = [each[action] for each in visits]
        row(action, round(median(times)), round(max(times)))


def memory(client, topics, queries):
    table("Queries", "Server's resident memory (MB)")
    server, pictures = psutil.Process(client.process.pid), [[p] for own in topics for p in own]
    for done, examples in zip(range(1, queries + 1), itertools.cycle(pictures)):
        ask(client, examples)
        if done % (queries // 5) == 0 or done == queries // 10:
            row(done, round(server.memory_info().rss / 1e6))


def measure(store, topics, repeats, queries):
    with serving(store) as client:
        http_beside_api(client, Collection(store), topics, repeats)
        memory(client, topics, queries)
        page_actions(client, topics[:5])


def run(scratch):
    Collection(scratch).ingest(LOGOS / "videos", shots=LOGOS / "shots.csv")
    measure(scratch, list(read_topics(LOGOS / "topics").values()), repeats=2, queries=1000)
