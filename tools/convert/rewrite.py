# SPDX-License-Identifier: GPL-2.0
"""Applies workqueue.cocci to the uses that were proved, and keeps the layout around them.

Coccinelle passes silently over a function that it cannot parse, such as one with a guard(), and
over many macros. So it is given each use on its own, with placeholders for the operands.
"""

import re
import subprocess
import tempfile
from pathlib import Path

import vocabulary as words
from lexer import Directive, Source
from proof import Place

PATCH = Path(__file__).with_name("workqueue.cocci")
HEADER = '#include "tpool_wq.h"'
OPERAND = re.compile(r"operand_\d+")

Edit = tuple[int, int, str]  # from, to, new text


class PatchError(Exception):
    pass


class Excerpt:
    """One use, as a statement. The patch may change what precedes and follows its operands."""

    def __init__(self, use: Place):
        self.source, self.token = source, i = use.source, use.token
        name = source.tokens[i]
        self.before, self.code, self.after = "", name, ""
        self.operands: list[tuple[int, int]] = []
        self.shape = "{}"
        if name == "work":
            self.before = "timed."
        elif name in words.TYPES:
            self.before, self.after = "struct " * (name != "work_func_t"), " variable"
        elif name in words.CALLS:
            self.operands = source.arguments(i + 1)
            if name in words.NAME_THE_TASK_WITHIN:
                first, last = self.operands[0]
                if source.tokens[first] == "&" and source.path_start(last) == first + 1:
                    self.shape = "&{}"
                elif source.path_start(last) != first:
                    self.shape = "({})"
            self.code += "({})".format(", ".join(self.shape.format(f"operand_{n}")
                                                 for n in range(len(self.operands))))

    def statement(self) -> str:
        return self.before + self.code + self.after

    def edits(self, patched: str) -> list[Edit]:
        source, i = self.source, self.token
        code = patched.removeprefix(self.before).removesuffix(self.after)
        if code == self.code:
            raise PatchError(f"{PATCH.name} has no rule for {self.statement()}")
        if not self.operands:
            last = source.partner[i + 1] if code.endswith(")") else i
            return [(source.offsets[i], source.end(last), code)]

        head, *_, tail = OPERAND.split(code)
        if self.shape == "&{}":
            head = head.removesuffix("&")
        if source.text[source.end(i + 1)].isspace():
            head = head.rstrip()
        end = source.end(self.operands[-1][1])
        return [(source.offsets[i], source.end(i + 1), head), (end, end, tail.removesuffix(")"))]


def apply_patch(statements: set[str]) -> dict[str, str]:
    ordered = sorted(statements)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "uses.c")
        file.write_text("".join(f"void use_{n}(void) {{ {statement}; }}\n"
                                for n, statement in enumerate(ordered)))
        run = subprocess.run(["spatch", "--very-quiet", "--no-includes", "--in-place",
                              "--max-width", "1000", "--temp-files", folder,
                              "--sp-file", PATCH, file], capture_output=True, text=True)
        patched = re.findall(r"\{\s*(.*?);\s*\}", file.read_text(), re.S)
    if run.returncode or len(patched) != len(ordered):
        raise PatchError(f"spatch failed: {run.stderr.strip()}")
    return {old: " ".join(new.split()) for old, new in zip(ordered, patched)}


def include_edit(source: Source, first_use: int) -> Edit:
    """In place of <linux/workqueue.h>, or after the includes that no #if can leave out."""
    newline = "\r\n" if "\r\n" in source.text else "\n"
    directives = [d for d in source.directives if d.start < first_use]
    guarded = len(directives) > 1 and directives[0].words[0] in ("ifndef", "if") and \
        directives[1].words[0] == "define" and directives[1].words[1] in directives[0].words and \
        source.path.suffix == ".h"
    depth = -guarded
    includes: list[Directive] = []
    for directive in directives:
        depth += directive.words[0].startswith("if") - (directive.words[0] == "endif")
        if directive.words[0] == "include" and depth == 0 and directive.start < source.offsets[1]:
            includes.append(directive)
    for directive in includes:
        if "".join(directive.words[1:]) == "<linux/workqueue.h>":
            return directive.start, directive.end, HEADER + newline
    if includes:
        last = [d for d in includes if d.words[1:3] == ["<", "linux"]][-1:] or includes
        return last[0].end, last[0].end, HEADER + newline
    if guarded:
        return directives[1].end, directives[1].end, newline + HEADER + newline
    start = min([source.offsets[1], *(d.start for d in directives[:1])])
    start = source.text.rfind("\n", 0, start) + 1
    return start, start, HEADER + newline * 2


def width(text: str) -> int:
    return len(text.expandtabs())


def indent(columns: int) -> str:
    return "\t" * (columns // 8) + " " * (columns % 8)


class Layout:
    """The edits of one file, and those that keep its columns in line."""

    def __init__(self, source: Source, edits: list[Edit]):
        self.source = source
        self.edits = edits

    def render(self, start: int, end: int) -> str:
        text = self.source.text
        parts = []
        for first, last, new in sorted(self.edits):
            if start <= first and last <= end:
                parts += [text[start:first], new]
                start = last
        return "".join([*parts, text[start:end]])

    def line_start(self, offset: int) -> int:
        return self.source.text.rfind("\n", 0, offset) + 1

    def column(self, offset: int) -> int:
        """Where this place ends up. Inside an edit, that is just after its parenthesis."""
        for first, last, new in self.edits:
            if first < offset <= last and "(" in new:
                return self.column(first) + new.index("(") + 1
        return width(self.render(self.line_start(offset), offset).rpartition("\n")[2])

    def tidy(self) -> None:
        source, text = self.source, self.source.text
        changed = {self.line_start(first) for first, _, new in self.edits if new}
        for i in sorted(range(1, len(source.tokens)), key=source.offsets.__getitem__):
            offset, outer = source.offsets[i], source.parent[i]
            start = self.line_start(offset)
            if outer >= 0 and source.tokens[outer] == "(" and not text[start:offset].strip():
                opened = source.end(outer)
                if self.line_start(opened) in changed and self.is_free(start, offset) and \
                        width(text[start:offset]) == width(text[self.line_start(opened):opened]):
                    self.edits.append((start, offset, indent(self.column(opened))))
                    changed.add(start)
            elif start in changed and source.tokens[i - 1] in words.TYPES:
                self.keep_column(source.end(i - 1), offset)

    def keep_column(self, gap: int, name: int) -> None:
        """For a name that was lined up with those around it."""
        text = self.source.text
        if len(text[gap:name].expandtabs()) < 2 or text[gap:name].strip(" \t"):
            return
        old, new = width(text[self.line_start(name):name]), self.column(gap)
        if text[name - 1] == "\t":
            self.edits.append((gap, name, "\t" * (old // 8 - new // 8) or " "))
        else:
            self.edits.append((gap, name, " " * max(1, old - new)))

    def is_free(self, start: int, end: int) -> bool:
        return not any(first < end and start < last for first, last, _ in self.edits)


def rewrite(uses: list[Place]) -> dict[Source, str]:
    """The new text of each file that changes."""
    if not uses:
        return {}
    excerpts = {use: Excerpt(use) for use in uses}
    patched = apply_patch({excerpt.statement() for excerpt in excerpts.values()})
    edits: dict[Source, list[Edit]] = {}
    for use, excerpt in excerpts.items():
        edits.setdefault(use.source, []).extend(excerpt.edits(patched[excerpt.statement()]))

    texts = {}
    for source, changes in edits.items():
        layout = Layout(source, changes)
        layout.tidy()
        if HEADER not in source.text:
            layout.edits.append(include_edit(source, min(changes)[0]))
        texts[source] = layout.render(0, len(source.text))
    return texts
