"""One continuous timeline from the timestamps of a file's packets."""

from typing import Any

import av

type Packet = av.Packet[Any]

LONGEST_STEP_BACK = 0.5  # seconds; anything longer is a clock that restarted
LONGEST_BROADCAST_GAP = 60.0  # seconds; anything longer is a splice, not lost signal
LONGEST_SKEW = 5.0  # seconds by which two streams may be apart in the file


class Clock:
    """Moves packets so that time starts at 0 and runs on where the file's own clock jumps."""

    def __init__(self, origin: float, is_broadcast: bool) -> None:
        self.end = 0.0  # The latest moment that a packet covers.
        self._is_broadcast = is_broadcast
        self._newest_shift = self._first_shift = -origin
        self._streams: dict[int, tuple[float, float]] = {}  # its shift, and when its next is due

    def place(self, packet: Packet) -> None:
        if not packet.time_base:
            return
        index, tick = packet.stream_index, float(packet.time_base)
        shift, due = self._streams.get(index, (self._first_shift, -float("inf")))
        length = (packet.duration or 0) * tick
        if packet.dts is not None:
            stated = packet.dts * tick
            leaps = self._is_broadcast and stated + shift > self.end + LONGEST_BROADCAST_GAP
            if leaps or stated + shift < due - LONGEST_STEP_BACK:
                # Streams jump together: following the first keeps picture and sound in step.
                followed = abs(stated + self._newest_shift - self.end) < LONGEST_SKEW
                if shift == self._newest_shift or not followed:
                    self._newest_shift = max(due, 0) - stated
                shift = self._newest_shift
            # A variable-rate frame's stated length may overshoot the next one.
            self._streams[index] = shift, stated + shift + min(length, LONGEST_STEP_BACK / 2)
            packet.dts += round(shift / tick)
        if packet.pts is not None:
            packet.pts += round(shift / tick)
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            self.end = max(self.end, stamp * tick + length)
