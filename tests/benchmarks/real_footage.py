"""Long SD and HD videos, made from the samples in Debian's opencv-doc."""

import subprocess
from pathlib import Path

SAMPLES = Path("/usr/share/doc/opencv-doc/examples/data")
STREET, FILM = SAMPLES / "vtest.avi", SAMPLES / "Megamind.avi"  # 10 and 24 frames a second


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)], check=True)
    return arguments[-1]


def h264(source, size, path):
    """At most 20 s at 25 frames a second, with x264's defaults. The street's time is sped up."""
    speed = "setpts=0.4*PTS," if source == STREET else ""
    return ffmpeg("-i", source, "-an", "-vf", f"{speed}fps=25,scale={size}", "-t", 20, path)


def looped(source, seconds, path):
    return ffmpeg("-stream_loop", -1, "-i", source, "-an", "-t", seconds, "-c", "copy", path)
