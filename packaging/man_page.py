"""Fills the man page's template from the binary's own help: man_page.py RUNNER VERSION TEMPLATE OUTPUT."""

import re
import subprocess
import sys
from pathlib import Path

Option = tuple[str, str, str]

COMMAND = re.compile(r"^  ([a-z]+) ", re.MULTILINE)
# An option, its value's name, and its description, which may start or go on in further lines.
OPTION = re.compile(r"^  (?:-\w \[ )?(--[\w-]+)(?: \]| (\S+))?(.*(?:\n {4,}.*)*)", re.MULTILINE)


def roff(text: str) -> str:
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")


def help_of(runner: str, *words: str) -> str:
    return subprocess.run([runner, *words, "--help"], check=True, capture_output=True, encoding="utf-8").stdout


def options_in(text: str) -> list[Option]:
    return [(name, value, " ".join(words.split())) for name, value, words in OPTION.findall(text)]


def describe_command(text: str, described: list[Option]) -> str:
    usage, summary = text.split("\n\n")[:2]
    section = f".SS {roff(usage.removeprefix('Usage: '))}\n{roff(summary)}\n"
    options = options_in(text)
    if shared := [roff(option[0]) for option in options if option in described]:
        section += f"Takes {', '.join(shared)} as above.\n"
    for name, value, words in options:
        if (name, value, words) not in described:
            section += f".TP\n\\fB{roff(name)}\\fR \\fI{roff(value)}\\fR\n{roff(words)}\n"
    return section


def main() -> None:
    runner, version, template, output = sys.argv[1:]
    overview = help_of(runner)
    commands = describe_command(overview, [])
    for name in COMMAND.findall(overview):
        commands += describe_command(help_of(runner, name), options_in(overview))
    page = Path(template).read_text(encoding="utf-8").replace("@VERSION@", version).replace("@COMMANDS@\n", commands)
    Path(output).write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
