import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from reelsift import Collection, InputError
from reelsift.formats.url_lists import read_urls
from reelsift.workflows.downloads import Downloader, Link, SkippedError
from reelsift.workflows.gathering import gather
from tests.events import clip, stripes, write_clip
from tests.footage import scene, write_image


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for seed in range(4):
        write_image(folder / f"Garden/fences/{seed}.png", stripes(seed, 1))
        write_image(folder / f"poodle/IMG_{seed}.jpg", stripes(seed, 0))
        write_image(folder / f"street/{seed}.png", scene(seed, 128, 96))
        write_clip(folder / f"misc/{seed}.mp4", clip(seed, (1, 0)))
    write_image(folder / "Garden/fences/with_a_truck.png", stripes(9, 1))
    return folder


@pytest.fixture
def kits(tmp_path):
    (folder := tmp_path / "kits").mkdir()
    (folder / "fence.txt").write_text("Event name: A fence without vehicles\nscene: street")
    (folder / "dog.txt").write_text("Event name: Washing a dog\nscene: street")
    return folder


@pytest.fixture
def site(library):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=library)

        def log_message(self, *_):
            pass

        def do_GET(self):
            asked.append(self.path)
            with suppress(ConnectionError):
                if self.path.startswith("/search"):
                    items = (f"<item><link>{url}/watch/{n}</link></item>" for n in range(4))
                    self.answer("text/xml", f"<rss><channel>{''.join(items)}</channel></rss>")
                elif self.path.startswith("/watch"):
                    self.answer("text/html", f'<video src="/misc/{self.path[-1]}.mp4"></video>')
                elif self.path in ("/endless", "/trickle"):
                    self.answer("video/mp4", "")
                    while self.wfile.write(b"x" * (1 if self.path == "/trickle" else 1 << 16)):
                        time.sleep(0.01)
                elif self.path == "/to-file":
                    self.send_response(302)
                    self.send_header("Location", (library / "street/0.png").as_uri())
                    self.end_headers()
                else:
                    super().do_GET()

        def answer(self, kind, text):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=url, asked=asked)
        server.shutdown()


def origins(gathered):
    return Counter((each.event, Path(each.source).parent.name) for each in gathered)


def test_a_library_gives_a_folder_that_trains(library, kits, tmp_path, monkeypatch):
    (kits / "lost.txt").write_text("Philosophy")
    with monkeypatch.context() as offline:
        offline.setattr("socket.socket", None)
        gathered = gather(kits, tmp_path / "found", library=library)
    assert origins(gathered) == {
        ("dog", "poodle"): 4,
        ("dog", "street"): 4,
        ("fence", "fences"): 4,  # and not the one with a truck
        ("fence", "street"): 4,
        ("background", "misc"): 4,
        ("background", "fences"): 1,
    }
    training = Collection(tmp_path / "store").train(tmp_path / "found", "m", preset="nii-sin")
    assert list(training.held_out) == ["dog", "fence"]
    assert len(training.ingested.videos) == 17  # The streets are read once, and show both.
    with pytest.raises(InputError, match="found is in use"):
        gather(kits, tmp_path / "found", library=library)


def test_only_matching_addresses_are_fetched_once_and_up_to_the_count(
    site, library, kits, tmp_path, caplog
):
    rows = [f"{site.url}/gone.png;poodle"]
    rows += [f"{site.url}/street/{n}.png;Streets" for n in range(4)]
    (urls := tmp_path / "urls.csv").write_text("\n".join(["URL;Keywords", *rows]))
    gathered = gather(kits, tmp_path / "found", urls=urls, examples=3)
    assert origins(gathered) == {("dog", "street"): 3, ("fence", "street"): 3}
    assert site.asked == ["/gone.png", "/street/0.png", "/street/1.png", "/street/2.png"]
    assert "gone.png: 404" in caplog.text
    for each in gathered:
        original = library / urlsplit(each.source).path[1:]
        assert Path(each.file).read_bytes() == original.read_bytes()


def test_a_search_goes_through_yt_dlp_and_keywords_stay_text(site, library, tmp_path):
    (kit := tmp_path / "odd.txt").write_text("Event name: cats --version ../x&y=1 without dogs")
    gathered = gather(kit, tmp_path / "found", search=f"{site.url}/search?q={{}}", examples=3)
    assert parse_qs(urlsplit(site.asked[0]).query) == {"q": ["cats --version ../x&y=1"]}
    assert [Path(each.file).read_bytes() for each in gathered] == [
        (library / f"misc/{n}.mp4").read_bytes() for n in range(3)
    ]
    assert {Path(each.file).parent for each in gathered} == {tmp_path / "found/odd"}


@pytest.mark.parametrize(
    ("path", "most_bytes", "seconds", "reason"),
    [
        ("/street/0.png", 100, 60, "it is over"),
        ("/endless", 2**18, 60, "over 0.25 MiB"),
        ("/trickle", 2**20, 0.3, "time is up|timed out"),
        ("/watch/0", 2**20, 60, "it is text/html"),
        ("/to-file", 2**20, 60, "No connection adapters"),
    ],
)
def test_a_download_past_a_limit_leaves_nothing(site, tmp_path, path, most_bytes, seconds, reason):
    with pytest.raises(SkippedError, match=reason):
        Downloader(most_bytes, seconds).save(Link(site.url + path, ""), tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_list_of_bare_addresses_is_described_by_their_paths(tmp_path):
    (urls := tmp_path / "urls.txt").write_text("# mine\n\nHTTP://h/a%20dog/1.jpg?x=1,2 \r\n")
    assert read_urls(urls) == {"HTTP://h/a%20dog/1.jpg?x=1,2": ["a dog", "1"]}
    urls.write_text("http://h/1.jpg\nfile:///cat.jpg")
    with pytest.raises(InputError, match=r"line 2.*no http or https"):
        read_urls(urls)


@pytest.mark.parametrize("search", ["file:///{}", "http://{}.invalid/", "--version", "http://h/"])
def test_a_search_needs_a_web_address_with_a_place_for_the_words(kits, tmp_path, search):
    with pytest.raises(InputError, match="give youtube, or an address"):
        gather(kits, tmp_path / "found", search=search)
