"""What each style looks like, on any terminal."""

import os
import re
from functools import cache
from typing import Literal

import urwid

Scheme = Literal["unknown", "dark", "light", "none"]

# For a background that is unknown, dark or light. The first uses the terminal's own colours.
FOREGROUNDS = {
    "accent": ("dark cyan", "h80", "h30"),
    "heading": ("dark cyan", "h80", "h30"),
    "link": ("dark cyan", "h111", "h26"),
    "code": ("dark magenta", "h216", "h130"),
    "good": ("dark green", "h114", "h28"),
    "bad": ("dark red", "h210", "h160"),
    "warning": ("brown", "h221", "h130"),
    "added": ("dark green", "h114", "h22"),
    "removed": ("dark red", "h210", "h124"),
    "keyword": ("dark magenta", "h176", "h91"),
    "string": ("dark green", "h150", "h28"),
    "number": ("brown", "h216", "h130"),
    "name": ("dark cyan", "h111", "h26"),
    "comment": ("faint", "h245", "h243"),
    "faint": ("faint", "h246", "h242"),
    "rule": ("faint", "h240", "h249"),
}
BACKGROUNDS = {
    "user": ("", "h236", "h255"),
    "chosen": ("", "h237", "h254"),
    "added": ("", "", "h194"),
    "removed": ("", "", "h224"),
}
EFFECTS = {
    "strong": "bold",
    "heading": "bold",
    "chosen": "bold",
    "emphasis": "italics",
    "struck": "strikethrough",
    "link": "underline",
    "changed": "standout",
    "selected": "standout",
}


def scheme_of(screen: urwid.display.raw.Screen) -> Scheme:
    if os.environ.get("NO_COLOR") or screen.colors == 1:
        return "none"
    background = screen.terminal_default_colors[1]
    channels = [int(digits, 16) for digits in re.findall(r"[:/]([\da-fA-F]{2})", background or "")]
    if not channels or screen.colors < 256:
        return "unknown"
    return "light" if sum(channels[:3]) > 3 * 128 else "dark"


@cache
def attribute(style: str, scheme: Scheme) -> urwid.AttrSpec:
    """Of the names in `style`, later ones win."""
    column = {"dark": 1, "light": 2}.get(scheme, 0)
    foreground, background, effects = "default", "default", set()
    for name in style.split():
        if name in FOREGROUNDS and (scheme != "none" or FOREGROUNDS[name][0] == "faint"):
            foreground = FOREGROUNDS[name][column]
        if name in BACKGROUNDS:
            background = BACKGROUNDS[name][column] or background
        if name in EFFECTS:
            effects.add(EFFECTS[name])
    colour = "default,faint" if foreground == "faint" else foreground
    return urwid.AttrSpec(",".join([colour, *effects]), background)
