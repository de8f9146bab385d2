"""Every command, on real footage"""

import shutil
from functools import partial

from reelsift.presets import load_preset, shipped_presets
from tests.benchmarks import peers
from tests.benchmarks.bench_events import labels, write_labels
from tests.benchmarks.harness import cost, reelsift, row, table
from tests.benchmarks.real_footage import STREET, ffmpeg, h264, looped


def seconds(store, *arguments):
    return cost(lambda: reelsift(*arguments, "--store", store)).seconds


def session(scratch, preset, clips, added, query):
    """Seconds to ingest the labelled `clips`, to add each of `added`, and to ask."""
    took = partial(seconds, scratch / "store")
    times = [took("ingest", *own, "--preset", preset) for own in (dict(clips), *added)]
    if load_preset(preset).scorer:
        times.append(took("search", query))
    else:
        examples = write_labels(scratch / "labels.csv", dict(clips))
        trained = took("train", "--labels", examples, "--model", "m", "--preset", preset)
        times.append(f"{trained:.1f} + {took('detect', '--model', 'm'):.1f}")
    shutil.rmtree(scratch / "store")
    return times


def every_preset(scratch, sd, query):
    clips = [(clip, event) for clip, event in labels("train.csv").items() if event == "diving"][:12]
    clips += [(clip, "") for clip, event in labels("train.csv").items() if not event][:12]
    hd = looped(h264(STREET, "1920x1080", scratch / "long.mp4"), 10, scratch / "hd.mp4")
    columns = "`ingest`: 24 clips", "Add 20 s of SD", "Add 10 s of 1080p"
    table("Seconds", *columns, "`search`, or `train` + `detect`")
    loop = partial(peers.on_all_cores, peers.decode_and_sift)
    row("The loop", *(cost(partial(loop, own)).seconds for own in (dict(clips), [sd], [hd])), "")
    for preset in shipped_presets():
        session(scratch, preset, clips[::4], [], query)  # to compile
        row(f"`{preset}`", *session(scratch, preset, clips, [[sd], [hd]], query))


def an_hour(scratch, sd, query):
    took, hour = partial(seconds, scratch / "store"), looped(sd, 3600, scratch / "hour.mkv")
    table("On an hour of SD, with `instances`", "Seconds")
    for name, *arguments in (
        ("ingest --dry-run", hour),
        ("ingest", hour, sd),
        ("search", query),
        ("search --report", scratch / "report.html", query),
        ("status",),
        ("verify",),
        ("remove", sd),
        ("compact",),
        ("clean",),
        ("rollback", "1"),
    ):
        row(f"`{name}`", took(*name.split(), *arguments))
    row("The store (MB)", sum(f.stat().st_size for f in (scratch / "store").rglob("*.*")) // 10**6)


def run(scratch):
    sd = h264(STREET, "720x576", scratch / "sd.mp4")
    query = ffmpeg("-i", sd, "-vf", "crop=240:200:300:100", "-frames:v", 1, scratch / "query.png")
    every_preset(scratch, sd, query)
    an_hour(scratch, sd, query)
