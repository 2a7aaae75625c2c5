# SPDX-License-Identifier: GPL-2.0
"""What a file declares: enough of C's types to tell which work item a->b.c is."""

from collections import defaultdict
from dataclasses import dataclass, field

from lexer import Source
from vocabulary import CALL_BACK_WITH_IT, DECLARERS, TYPES

QUALIFIERS = {"*", "const", "volatile", "__rcu", "__percpu", "__iomem", "__user", "__init",
              "__read_mostly", "__maybe_unused", "__always_unused", "__must_check", "__initdata"}


@dataclass(eq=False)
class Symbol:
    """A variable, a field, a function or a macro."""
    source: Source
    token: int
    tag: str = ""           # of its structure, or of the one that it returns
    callable: bool = False
    macro: bool = False
    external: bool = False  # other files can link to it
    defined: bool = False
    typedef: bool = False
    leading: bool = False   # a field that has the address of its structure or union
    uses_workqueue: bool = False  # of a macro's body
    parameters: dict[int, str] = field(default_factory=dict)  # their tags, by position

    @property
    def takes(self) -> set[int]:
        """Which arguments are work items, queues or work functions."""
        return {position for position, tag in self.parameters.items() if tag in TYPES}

    @property
    def tracked(self) -> bool:
        return self.tag in TYPES or bool(self.takes) or self.uses_workqueue


@dataclass
class Scope:
    """A function or a macro."""
    symbol: Symbol
    body: int
    variables: dict[str, Symbol] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)  # of a macro


class Declarations:
    def __init__(self, source: Source):
        self.source = source
        self.globals: dict[str, list[Symbol]] = defaultdict(list)
        self.structures: dict[str, dict[str, list[Symbol]]] = {}
        self.first_fields: dict[str, Symbol] = {}
        self.declared: dict[int, Symbol] = {}   # by the token of its name
        self.typed: dict[int, list[Symbol]] = defaultdict(list)  # by the token of its type
        self.scopes: dict[int, Scope] = {}      # by its outermost brackets
        self._bodies: dict[int, str] = {}       # a structure's tag, by its brace

        self._find_scopes()
        tokens = source.tokens
        for i, word in enumerate(tokens):
            if word in ("struct", "union"):
                self._structure(i)
            elif word == "work_func_t":
                self._declarators(i, word, i + 1)
            elif word in DECLARERS and tokens[i + 1] == "(":
                self._declare(i, DECLARERS[word], i + 2, i)
        for i, word in enumerate(tokens):
            if word in CALL_BACK_WITH_IT and tokens[i + 1] == "(":
                self._devres_action(i + 1)

    def scope(self, i: int) -> Scope | None:
        while self.source.parent[i] >= 0:
            i = self.source.parent[i]
        return self.scopes.get(i)

    def _find_scopes(self) -> None:
        source, tokens = self.source, self.source.tokens
        for macro in source.macros:
            symbol = Symbol(source, macro.name, callable=bool(macro.parameters), macro=True)
            self.declared[macro.name] = symbol
            self.globals[tokens[macro.name]].append(symbol)
            self.scopes[macro.body] = Scope(symbol, macro.body, parameters=macro.parameters)
        i = 0
        while i < len(tokens):
            if tokens[i] == "(" and source.is_name(i - 1):
                body = source.skip(i)
                while tokens[body].startswith("__"):  # such as __releases(lock)
                    body = source.skip(body + 1) if tokens[body + 1] == "(" else body + 1
                if tokens[body] == "{" and body not in self.scopes:
                    symbol = self._symbol(i - 1, i - 1)
                    symbol.callable = symbol.defined = True
                    self.scopes[i] = self.scopes[body] = Scope(symbol, body)
                    i = body
            i = source.skip(i)

    def _structure(self, keyword: int) -> None:
        source, tokens = self.source, self.source.tokens
        named = source.is_name(keyword + 1)
        after = keyword + 1 + named
        tag = tokens[keyword + 1] if named else f"{source.path}:{keyword}"
        if tokens[after] == "{":
            outer = self._bodies.get(source.parent[keyword])
            if not named and outer and tokens[source.skip(after)] == ";":
                tag = outer
            self._bodies[after] = tag
            self.structures.setdefault(tag, {})
            after = source.skip(after)
        self._declarators(keyword + named, tag, after)

    def _declarators(self, kind: int, tag: str, i: int) -> None:
        source, tokens = self.source, self.source.tokens
        outer = source.parent[kind]
        in_list = outer >= 0 and tokens[outer] == "("
        if in_list and tokens[outer - 1].startswith(("DEFINE_PER_CPU", "DECLARE_PER_CPU")):
            self._declare(kind, tag, source.find(i, ",") + 1, outer - 1)
            return
        if in_list:
            self._parameter(kind, tag)
        while True:
            while tokens[i] in QUALIFIERS:
                i += 1
            name = i + 2 if tokens[i:i + 2] == ["(", "*"] else i
            if not source.is_name(name):
                return
            symbol = self._declare(kind, tag, name, kind)
            if name != i or tokens[i + 1] == "(":
                symbol.callable = True
                symbol.defined = any(scope.symbol is symbol for scope in self.scopes.values())
                return
            i = source.find(i, ",;") + 1
            if in_list or tokens[i - 1] != ",":
                return

    def _parameter(self, kind: int, tag: str) -> None:
        """If this type is in a list of parameters, its function is declared too."""
        source, tokens = self.source, self.source.tokens
        name = source.parent[kind] - 1
        if tokens[name] == ")" and tokens[source.partner.get(name, 0) + 1] == "*":
            name = source.partner[name] + 2
            place = name - 2
        elif source.parent[name] < 0:
            place = name
        else:
            return
        if source.is_name(name) and tokens[name] != "sizeof":
            function = self._symbol(name, place)
            function.callable = True
            function.parameters[source.position(kind)] = tag
            self.typed[kind].append(function)
            if place != name and tag in TYPES and tokens[source.parent[place]] == "(":
                self._parameter(place, "work_func_t")
                self.typed[kind] += self.typed.pop(place, [])

    def _devres_action(self, call: int) -> None:
        """An action that destroys a queue or cancels work takes that as "void *"."""
        source, tokens = self.source, self.source.tokens
        names = [tokens[last] for _, last in source.arguments(call)[1:2]]
        for opener, scope in self.scopes.items():
            if [tokens[opener - 1]] == names and tokens[opener + 1:opener + 3] == ["void", "*"]:
                body = tokens[scope.body + 1:source.partner[scope.body]]
                data = tokens[opener + 3]
                queue = ["destroy_workqueue", "(", data, ")", ";"]
                if body == queue or body[:2] in (["struct", tag] for tag in TYPES) and \
                        body[4:7] == ["=", data, ";"]:
                    scope.symbol.parameters[0] = "workqueue_struct"
                    self._declare(opener + 2, "workqueue_struct", opener + 3, opener + 2)
                    self.typed[opener + 2].append(scope.symbol)

    def _declare(self, kind: int, tag: str, name: int, place: int) -> Symbol:
        symbol = self._symbol(name, place)
        symbol.tag = tag
        self.typed[kind].append(symbol)
        return symbol

    def _symbol(self, name: int, place: int) -> Symbol:
        """The symbol of this name, entered wherever the token "place" stands."""
        if name in self.declared:
            return self.declared[name]
        source, tokens = self.source, self.source.tokens
        symbol = self.declared[name] = Symbol(source, name)
        start = place
        while tokens[start - 1] not in (";", "{", "}", "("):
            start = min(start - 1, source.partner.get(start - 1, start))
        words = tokens[start:name]
        symbol.typedef = "typedef" in words

        outer = source.parent[place]
        if outer >= 0 and tokens[outer - 1].startswith("struct_group"):
            outer = source.parent[outer]
        if outer in self._bodies:
            tag = self._bodies[outer]
            self.structures[tag].setdefault(tokens[name], []).append(symbol)
            symbol.leading = "*" not in words and (start == outer + 1 or
                                                   "union" in tokens[outer - 2:outer])
            if start == outer + 1:
                self.first_fields.setdefault(tag, symbol)
        elif outer < 0:
            self.globals[tokens[name]].append(symbol)
            symbol.external = "static" not in words and not symbol.typedef
            symbol.defined = not {"extern", "DECLARE_PER_CPU"} & {*words} and \
                tokens[name + 1] != "("
        elif scope := self.scope(place):
            scope.variables[tokens[name]] = symbol
        return symbol
