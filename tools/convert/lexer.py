# SPDX-License-Identifier: GPL-2.0
"""A C file as tokens, not preprocessed: every branch of an #if counts, and so do macros."""

import re
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(r"""
    (?P<skip>/\*.*?\*/|//[^\n]*|\\\r?\n)
  | (?P<directive>^[ \t]*\#[ \t]*\w*)
  | \n | \w+ | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | -> | && | \|\| | \#\# | [-+|&=!<>]= | \S
""", re.X | re.S | re.M | re.A)
CLOSERS = {")": "(", "]": "[", "}": "{"}
KEYWORDS = {"return", "else", "do", "case", "goto"}


def read(path: Path) -> str:
    """Any bytes and any line ends, so that what is not converted is written back as it was."""
    return path.read_bytes().decode("latin-1")


@dataclass
class Macro:
    name: int
    parameters: list[str]
    body: int


@dataclass
class Directive:
    words: list[str]
    start: int
    end: int


class Source:
    """Tokens are known by their index. Each macro follows the code, as "NAME { BODY }"."""

    def __init__(self, path: Path, text: str):
        self.path = path
        self.text = text
        self.tokens = [";"]
        self.offsets = [0]
        self.macros: list[Macro] = []
        self.directives: list[Directive] = []
        self.partner: dict[int, int] = {}
        self.parent: list[int] = []

        definitions = self._split()
        self._add([(";", len(text))])
        self._pair_brackets()
        for definition in definitions:
            self._add_macro(definition)
        self._add([(";", len(text))] * 3)
        self._pair_brackets()

    def _add(self, tokens: list[tuple[str, int]]) -> None:
        self.tokens += [word for word, _ in tokens]
        self.offsets += [offset for _, offset in tokens]

    def _split(self) -> list[list[tuple[str, int]]]:
        definitions = []
        line: list[tuple[str, int]] = []
        for match in TOKEN.finditer(self.text + "\n"):
            word = match[0]
            if word == "\n":
                if line:
                    self.directives.append(Directive([w for w, _ in line], line[0][1], match.end()))
                    if line[0][0] == "define" and len(line) > 1:
                        definitions.append(line[1:])
                    line = []
            elif match.lastgroup == "skip":
                pass
            elif line or match.lastgroup:
                line.append((word if line else word.strip("# \t"), match.start()))
            else:
                self.tokens.append(word)
                self.offsets.append(match.start())
        return definitions

    def _add_macro(self, line: list[tuple[str, int]]) -> None:
        name, offset = line[0]
        words = [word for word, _ in line]
        body = 1
        if self.text.startswith("(", offset + len(name)) and ")" in words:
            body = words.index(")") + 1
        parameters = [part.strip(".") or "__VA_ARGS__"
                      for part in "".join(words[2:body - 1]).split(",") if part]
        self.macros.append(Macro(len(self.tokens), parameters, len(self.tokens) + 1))
        self._add([line[0], ("{", offset), *line[body:], ("}", offset)])
        self._pair_brackets()

    def _pair_brackets(self) -> None:
        """Branches of an #if can leave brackets open; a brace in the first column ends them."""
        stack = [-1]
        last = len(self.tokens) - 1
        for i in range(len(self.parent), last + 1):
            word = self.tokens[i]
            if word in CLOSERS and len(stack) > 1:
                if word == "}":
                    outermost = i == last or self._ends_function(i, stack[1])
                    while len(stack) > 2 and (outermost or self.tokens[stack[-1]] != "{"):
                        self.partner[stack.pop()] = i
                if word == "}" or self.tokens[stack[-1]] == CLOSERS[word]:
                    self.partner[i] = stack.pop()
                    self.partner[self.partner[i]] = i
            self.parent.append(stack[-1])
            if word in ("(", "[", "{"):
                stack.append(i)
        for opener in stack[1:]:
            self.partner[opener] = last

    def _ends_function(self, brace: int, outermost: int) -> bool:
        return all(self.text[self.offsets[i] - 1] == "\n" for i in (brace, outermost))

    def is_name(self, i: int) -> bool:
        return self.tokens[i].isidentifier() and self.tokens[i] not in KEYWORDS

    def line(self, i: int) -> int:
        return self.text.count("\n", 0, self.offsets[i]) + 1

    def end(self, i: int) -> int:
        return self.offsets[i] + len(self.tokens[i])

    def quote(self, first: int, last: int) -> str:
        return " ".join(self.text[self.offsets[first]:self.end(last)].split())

    def skip(self, i: int) -> int:
        """The token after this one, or after the brackets that it opens."""
        return max(i, self.partner.get(i, i)) + 1

    def find(self, i: int, stops: str) -> int:
        """The next of these tokens at this depth, or the bracket that ends the depth."""
        while i < len(self.tokens) - 3 and self.tokens[i] not in (*stops, *CLOSERS):
            i = self.skip(i)
        return i

    def arguments(self, parenthesis: int) -> list[tuple[int, int]]:
        """The first and last token of each."""
        found = []
        first = parenthesis + 1
        while first < self.partner[parenthesis]:
            comma = self.find(first, ",")
            found.append((first, comma - 1))
            first = comma + 1
        return found

    def position(self, i: int) -> int:
        """Which argument of the enclosing call this token is in."""
        return sum(last < i for _, last in self.arguments(self.parent[i]))

    def path_start(self, i: int) -> int:
        """Where the expression such as a->b[1].c that ends here begins."""
        while True:
            if self.tokens[i] in ("]", ")") and i in self.partner:
                i = self.partner[i]
                if self.tokens[i] == "(" and not self.is_name(i - 1):
                    return i
                i -= 1
            elif self.tokens[i - 1] in (".", "->", "##") and (
                    self.is_name(i - 2) or self.tokens[i - 2] in ("]", ")")):
                i -= 2
            else:
                return i
