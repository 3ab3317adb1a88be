"""What a part of the benchmark yields, and how it is printed."""

from dataclasses import dataclass


class Skipped(Exception):
    """This machine cannot measure the part. The message says what it lacks."""


class Failed(Exception):
    """A measured command went wrong, so its time means nothing."""


@dataclass(frozen=True)
class Row:
    what: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None if there is no target.


def seconds(value: float) -> str:
    scale, unit = (1e6, "us") if value < 1e-3 else (1e3, "ms") if value < 1 else (1, "s")
    return f"{value * scale:.4g} {unit}"


def faster(what: str, ours: float, peer: float, at_least: float | None = None) -> Row:
    """The peer's time over ours, both in seconds."""
    ratio = peer / ours
    target, met = ("", None) if at_least is None else (f">= {at_least:g}x", ratio >= at_least)
    return Row(what, seconds(ours), seconds(peer), f"{ratio:.3f}x", target, met)


def within(what: str, ours: float, floor: float, at_most: float) -> Row:
    """Our time over a floor, both in seconds."""
    return Row(what, seconds(ours), seconds(floor), f"{ours / floor:.3f}x", f"<= {at_most:g}x", ours <= at_most * floor)


def line(row: Row) -> str:
    verdict = {None: "", True: "met", False: "MISSED"}[row.met]
    return f"{row.what:<58} {row.ours:>12} {row.peer:>12} {row.ratio:>10} {row.target:>12}  {verdict}".rstrip()
