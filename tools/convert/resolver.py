# SPDX-License-Identifier: GPL-2.0
"""Finds the declarations that a name in the driver can refer to."""

import re
from collections import defaultdict
from pathlib import Path

from declarations import Declarations, Symbol
from driver import Driver
from lexer import Source
from vocabulary import FIND_ITS_CONTAINER, ITEMS, NAMES

WORKQUEUE = re.compile(r"\b(?:" + "|".join(sorted(NAMES)) + r")\b")
STRUCTURE = re.compile(r"\bstruct\b")


class Resolver:
    def __init__(self, driver: Driver):
        self.driver = driver
        self.files: dict[Path, Declarations] = {}
        self._globals: dict[str, list[Symbol]] = defaultdict(list)
        self._fields: dict[str, list[Symbol]] = defaultdict(list)
        self._structures: dict[str, list[Declarations]] = defaultdict(list)

        # Reading C is slow in Python, so a file that cannot matter is left out.
        related = sorted(driver.related())
        for path in related:
            text = driver.text(path)
            if STRUCTURE.search(text) and path.suffix == ".h" or \
                    ("work" in text or "W" in text or "_wq" in text) and WORKQUEUE.search(text):
                self._load(path)
        self._track_macros()
        shared = {name for name, symbols in [*self._globals.items(), *self._fields.items()]
                  if any(s.tracked and s.source.path.suffix == ".h" for s in symbols)}
        for path in related:
            if path not in self.files and \
                    not shared.isdisjoint(re.findall(r"\w+", driver.text(path))):
                self._load(path)
        self.names = self._tracked_names()

    def _load(self, path: Path) -> None:
        file = self.files[path] = Declarations(Source(path, self.driver.text(path)))
        for name, symbols in file.globals.items():
            self._globals[name] += symbols
        for tag, fields in file.structures.items():
            self._structures[tag].append(file)
            for name, symbols in fields.items():
                self._fields[name] += symbols

    def _track_macros(self) -> None:
        """A macro is tracked if its body names workqueue or anything tracked, macros included."""
        macros = [(file, file.declared[macro.name], macro.body)
                  for file in self.files.values() for macro in file.source.macros]
        progress = True
        while progress:
            progress = False
            names = self._tracked_names()
            for file, macro, body in macros:
                tokens = file.source.tokens
                if not macro.tracked and any(
                        tokens[i] in NAMES or tokens[i] in names and self.tracked(file, i)
                        for i in range(body, file.source.partner[body])):
                    macro.uses_workqueue = progress = True

    def _tracked_names(self) -> set[str]:
        return {file.source.tokens[i] for file in self.files.values()
                for i, symbol in file.declared.items() if symbol.tracked}

    def namesakes(self, symbol: Symbol) -> list[Symbol]:
        """Its prototypes and its definitions."""
        name = symbol.source.tokens[symbol.token]
        if symbol not in self._globals.get(name, ()):
            return [symbol]
        visible = self.driver.visible(symbol.source.path)
        return [other for other in self._globals[name]
                if other.source.path in visible or symbol.external and other.external]

    def tracked(self, file: Declarations, i: int) -> list[Symbol]:
        symbols = self.resolve(file, i)
        if not all(symbol.tracked for symbol in symbols):
            # Fields of several structures have this name. What it is passed to may tell which.
            wanted = self._parameter_tags(file, i)
            symbols = [symbol for symbol in symbols if symbol.tag in wanted] or symbols
        return [symbol for symbol in symbols if symbol.tracked]

    def _parameter_tags(self, file: Declarations, i: int) -> set[str]:
        source = file.source
        call = source.parent[i]
        if source.tokens[call] != "(" or source.tokens[i + 1] not in (",", ")") or \
                not source.is_name(call - 1):
            return set()
        position = source.position(i)
        return {function.parameters[position] for function in self.resolve(file, call - 1)
                if position in function.parameters}

    def fields(self, file: Declarations, tag: str, name: str) -> list[Symbol]:
        """With no tag, every field of that name that the file can see."""
        tag = self._expanded(file, tag)
        owners = self._owners(file, tag)
        if tag and not owners:
            return []
        return [symbol for owner in owners for symbol in owner.structures[tag].get(name, ())] or (
            [] if tag else self._in_sight(file, self._fields.get(name, [])))

    def _expanded(self, file: Declarations, tag: str) -> str:
        """A macro can give a structure a second tag."""
        for symbol in self._in_sight(file, self._globals.get(tag, [])):
            body = symbol.source.tokens[symbol.token + 2:symbol.token + 4]
            if symbol.macro and body[0] in self._structures and body[1] == "}":
                return body[0]
        return tag

    def first_field(self, file: Declarations, tag: str) -> Symbol | None:
        return next((owner.first_fields.get(tag) for owner in self._owners(file, tag)), None)

    def work_inside(self, file: Declarations, tag: str) -> list[Symbol]:
        return [symbol for owner in self._owners(file, tag)
                for symbols in owner.structures[tag].values() for symbol in symbols
                if symbol.tag in ITEMS]

    def leading_work(self, file: Declarations) -> list[Symbol]:
        return self._in_sight(file, [symbol for symbols in self._fields.values()
                                     for symbol in symbols
                                     if symbol.leading and symbol.tag in ITEMS])

    def _owners(self, file: Declarations, tag: str) -> list[Declarations]:
        visible = self.driver.visible(file.source.path)
        owners = self._structures.get(tag, [])
        return [owner for owner in owners if owner.source.path in visible] or [
            owner for owner in owners if ".h" in (owner.source.path.suffix,
                                                  file.source.path.suffix)]

    def _in_sight(self, file: Declarations, symbols: list[Symbol]) -> list[Symbol]:
        """A file that is included may also rely on what its includer has declared."""
        path = file.source.path
        visible = self.driver.visible
        return [s for s in symbols if s.source.path in visible(path)] or [
            s for s in symbols if path in visible(s.source.path) or
            path.suffix == s.source.path.suffix == ".h"]

    def resolve(self, file: Declarations, i: int) -> list[Symbol]:
        source, tokens = file.source, file.source.tokens
        name = tokens[i]
        if i in file.declared:
            return [file.declared[i]]
        if tokens[i - 1] in ("struct", "union", "enum", "goto"):
            return []
        scope = file.scope(i)
        if scope and name in scope.parameters:
            return []
        if tokens[i - 1] == "." and tokens[i - 2] in ("{", ","):
            return self.fields(file, self._initialised_tag(file, source.parent[i]), name)
        if tokens[i - 1] in (".", "->"):
            return self.fields(file, self._tag(file, i - 2), name) or [
                symbol for symbol in self._in_sight(file, self._globals.get(name, []))
                if symbol.macro and not symbol.callable]
        call = source.parent[i]
        if tokens[i - 1] == "," and tokens[call - 1] in FIND_ITS_CONTAINER | {"offsetof"} and \
                source.arguments(call)[-1][0] == i:
            return self.fields(file, tokens[i - 2] if tokens[i - 3] == "struct" else "", name)
        if scope and name in scope.variables:
            return [scope.variables[name]]
        return self._in_sight(file, self._globals.get(name, []))

    def _initialised_tag(self, file: Declarations, brace: int) -> str:
        """The structure that these braces initialise, or "" if that is not known."""
        tokens = file.source.tokens
        if tokens[brace - 1] != "=":
            return ""
        name = brace - 2
        while tokens[name].startswith("__") and name not in file.declared:
            name -= 1
        return self._tag(file, name)

    def _tag(self, file: Declarations, last: int) -> str:
        """The structure of the expression that ends here, or "" if that is not known."""
        source, tokens = file.source, file.source.tokens
        while tokens[last] == "]" and last in source.partner:
            last = source.partner[last] - 1
        if tokens[last] == ")" and last in source.partner:
            opener = source.partner[last]
            if tokens[opener + 1:opener + 3] == ["(", "struct"]:
                return tokens[opener + 3]
            if source.is_name(opener - 1):
                last = opener - 1
            elif source.path_start(last - 1) == opener + 1 + (tokens[opener + 1] in "&*"):
                return self._tag(file, last - 1)
        tags = {symbol.tag for symbol in self.resolve(file, last)} if source.is_name(last) else ()
        if len(tags) == 1:
            return next(iter(tags))
        if not tags and tokens[last - 1] in (".", "->"):
            outer = self._tag(file, last - 2)
            if outer and not self._owners(file, self._expanded(file, outer)):
                return outer  # inside a structure of the kernel's
        return ""
