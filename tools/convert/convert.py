# SPDX-License-Identifier: GPL-2.0
"""Moves a driver's source from workqueue to tpool, and names each use that has to stay."""

import argparse
import difflib
import os
import re
import signal
import sys
from pathlib import Path

from driver import Driver
from lexer import Source
from proof import Family, Place, prove
from resolver import Resolver
from rewrite import PatchError, rewrite


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tpool-convert", description=__doc__,
        epilog="Exit status: 0 if every use moves, 1 if some stay, 2 for an error.")
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+",
                        help="a folder, or a C file with the headers beside it that it includes")
    parser.add_argument("--report", action="store_true",
                        help="change nothing, and print the diff")
    parser.add_argument("--within", metavar="PLACE", type=Path, action="append", default=[],
                        help="also change this file, or those in this folder, where they share "
                        "work with a PATH; can be repeated")
    arguments = parser.parse_args()
    for path in arguments.paths + arguments.within:
        if not path.exists():
            parser.error(f"{path}: no such file or folder")
        if not path.is_dir() and not (path.is_file() and path.suffix in (".c", ".h")):
            parser.error(f"{path}: neither a folder nor a .c or .h file")
    return arguments


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def where(place: Place) -> tuple[str, int]:
    return shown(place.source.path), place.source.line(place.token)


def refusals(families: list[Family], driver: Driver) -> list[str]:
    """Every obstacle, and then every other line of the named files that stays on its account."""
    causes = {(where(place), reason) for family in families for place, reason in family.obstacles}
    explained = {line for line, _ in causes}
    effects = {}
    for family in families:
        cause = min(where(place) for place, _ in family.obstacles)
        for use in family.uses:
            if use.source.path in driver.named and where(use) not in explained:
                effects[where(use)] = "stays because of {}:{}".format(*cause)
    return [f"{path}:{line}: {reason}"
            for (path, line), reason in sorted(causes) + sorted(effects.items())]


def print_diff(source: Source, text: str) -> None:
    name = os.fsencode(shown(source.path)).decode("latin-1")
    name += "\t" * (" " in name)  # tells patch(1) where the name ends
    old, new = (re.findall(r".*\n|.+", version) for version in (source.text, text))
    for line in difflib.unified_diff(old, new, name, name):
        if not line.endswith("\n"):
            line += "\n\\ No newline at end of file\n"
        sys.stdout.buffer.write(line.encode("latin-1"))


def save(texts: dict[Source, str]) -> None:
    # Opened first, so that one file that cannot be written leaves all as they were.
    for source in texts:
        source.path.open("r+b").close()
    for source, text in texts.items():
        source.path.write_bytes(text.encode("latin-1"))


def convert(arguments: argparse.Namespace) -> int:
    driver = Driver([path.resolve() for path in arguments.paths],
                    [path.resolve() for path in arguments.within])
    if not driver.named:
        raise FileNotFoundError(f"no .c or .h file in {', '.join(map(str, arguments.paths))}")
    families = prove(Resolver(driver))
    staying = [family for family in families if family.obstacles]
    moving = [use for family in families if not family.obstacles for use in family.uses]
    texts = rewrite(moving)

    if arguments.report:
        for source in sorted(texts, key=lambda source: source.path):
            print_diff(source, texts[source])
        sys.stdout.flush()
    else:
        save(texts)
    for line in refusals(staying, driver):
        print(line, file=sys.stderr)
    print(f"uses {'to convert' if arguments.report else 'converted'}: {len(moving)}, "
          f"files: {len(texts)}, "
          f"uses left on workqueue: {sum(len(family.uses) for family in staying)}", file=sys.stderr)
    return 1 if staying else 0


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        return convert(parse_arguments())
    except (OSError, PatchError) as error:
        print(f"tpool-convert: error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
