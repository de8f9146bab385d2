"""Which frames a decoder may pass over, if no other frame needs them."""

from collections.abc import Callable

from reelsift.media.clock import Packet

Wants = Callable[[float, float], bool]  # whether anything on screen between two times is needed

MOST_BETWEEN = 4  # frames


class Skipper:
    """Such frames are stored after a later one, which bounds how long they can be on screen."""

    def __init__(self, wants: Wants) -> None:
        self._wants, self._latest = wants, -float("inf")

    def may_skip(self, packet: Packet) -> bool:
        if packet.pts is None or not (packet.duration and packet.time_base):
            return False
        tick = float(packet.time_base)
        time, length = packet.pts * tick, packet.duration * tick
        self._latest = max(self._latest, time)
        is_brief = time < self._latest < time + (MOST_BETWEEN + 0.5) * length
        return is_brief and not self._wants(time - length / 2, time + 1.5 * length)
