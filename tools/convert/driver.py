# SPDX-License-Identifier: GPL-2.0
"""Which files belong to the job, which of them may change, and which includes which."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from lexer import read

INCLUDE = re.compile(r'#[ \t]*include[ \t]*(["<])([^">\n\0]+)')
DECLARES_WORK = re.compile(r"work_struct|delayed_work|workqueue_struct|work_func_t|DECLARE_\w*WORK")


def c_files(paths: Iterable[Path]) -> set[Path]:
    return {path for path in paths if path.suffix in (".c", ".h") and
            not path.name.endswith(".mod.c") and path.is_file() and not path.is_symlink()}


def files_in(places: list[Path]) -> set[Path]:
    return {path for place in places
            for path in (c_files(place.rglob("*")) if place.is_dir() else [place])}


def reachable(start: Iterable[Path], step: Callable[[Path], Iterable[Path]]) -> set[Path]:
    found = set(start)
    todo = list(found)
    while todo:
        new = set(step(todo.pop())) - found
        found |= new
        todo += new
    return found


class Driver:
    def __init__(self, paths: list[Path], within: list[Path]):
        self.text = cache(read)
        self.includes = cache(self._includes)
        self.visible = cache(self._visible)

        files = {path for path in paths if not path.is_dir()}
        self.named = files_in(paths)
        folders = {path.parent for path in files}
        beside = c_files(path for folder in folders for path in folder.iterdir())
        self.writable = self.named | files_in(within)
        self._known = self.writable | beside
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(self._known):
            self._by_name[path.name].append(path)
        self.writable |= {header for path in files for header in self.visible(path) & beside
                          if header.suffix == ".h"}

    def _includes(self, path: Path) -> list[Path]:
        found = []
        for quote, name in INCLUDE.findall(self.text(path)):
            near = path.parent / name if quote == '"' else None
            if near and os.path.isfile(near):
                found.append(Path(os.path.realpath(near)) if ".." in name or near.is_symlink()
                             else near)
                continue
            # The Makefile's -I options are unknown: take the closest file of that name.
            matches = [other for other in self._by_name.get(name.rpartition("/")[2], ())
                       if str(other).endswith("/" + name)]
            if matches:
                found.append(max(matches, key=lambda p: len(os.path.commonpath([p, path]))))
        return found

    def _visible(self, path: Path) -> set[Path]:
        return reachable([path], self.includes)

    def related(self) -> set[Path]:
        """The named files, their headers, and all that may share work through a header."""
        includers: dict[Path, list[Path]] = defaultdict(list)

        def sharers(path: Path) -> set[Path]:
            if path.suffix != ".h" or not DECLARES_WORK.search(self.text(path)):
                return set()
            if not includers:
                for other in self._known:
                    for header in self.includes(other):
                        includers[header].append(other)
            return reachable([path], lambda header: includers[header])

        return reachable(self.named, lambda path: [*self.includes(path), *sharers(path)])
