# SPDX-License-Identifier: GPL-2.0
"""Decides what can move to tpool.

Work items, queues and functions that meet in a statement form a family, which moves whole or
not at all. One use that tpool cannot match, or one place where a member reaches code that is not
in sight, keeps the family on workqueue.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

import vocabulary as words
from declarations import Declarations, Symbol
from lexer import Source
from resolver import Resolver

MEMBER = (".", "->")


@dataclass(frozen=True)
class Place:
    source: Source
    token: int


@dataclass(eq=False)
class Family:
    uses: list[Place] = field(default_factory=list)  # what has to be rewritten
    obstacles: list[tuple[Place, str]] = field(default_factory=list)
    traits: dict[str, Place] = field(default_factory=dict)


class Families:
    """Disjoint sets of symbols and statements."""

    def __init__(self) -> None:
        self._leader: dict[Hashable, Hashable] = {}
        self._records: dict[Hashable, Family] = {}

    def _find(self, member: Hashable) -> Hashable:
        while (leader := self._leader.setdefault(member, member)) != member:
            self._leader[member] = self._leader[leader]
            member = leader
        return member

    def join(self, first: Hashable, *others: Hashable) -> None:
        for other in others:
            self._leader[self._find(other)] = self._find(first)

    def record(self, member: Hashable) -> Family:
        return self._records.setdefault(member, Family())

    def merged(self) -> list[Family]:
        families: dict[Hashable, Family] = {}
        for member, record in self._records.items():
            family = families.setdefault(self._find(member), Family())
            family.uses += record.uses
            family.obstacles += record.obstacles
            family.traits = record.traits | family.traits
        return list(families.values())


class FileProof:
    def __init__(self, resolver: Resolver, families: Families, file: Declarations,
                 proofs: dict[Source, "FileProof"]):
        self.resolver = resolver
        self.families = families
        self.proofs = proofs
        self.file = file
        self.source = file.source
        self.tokens = file.source.tokens
        self.symbols = {i: found for i, word in enumerate(self.tokens)
                        if word in resolver.names and (found := resolver.tracked(file, i))}
        self.uses = [i for i, word in enumerate(self.tokens)
                     if word in words.NAMES and self.is_use(i)]
        # The tokens that name a work item, a queue or a work function.
        self.values = {*self.symbols, *(i for i in self.uses if self.tokens[i] in words.RESULTS or
                                        self.tokens[i].startswith("system_"))}
        self.followed: set[int] = set()  # parameters and uses of macros

    def run(self) -> None:
        for i, found in self.symbols.items():
            self.join(i, *found)
            if i in self.file.declared:
                self.check_declaration(i, found[0])
            else:
                self.check_mention(i, found)
        for i in self.uses:
            self.check_use(i)
        for i, word in enumerate(self.tokens):
            if word == "cb" and self.tokens[i - 1] == "->":
                self.check_overlay(i)

    def is_use(self, i: int) -> bool:
        """Drivers also have fields and variables with names such as flush_work."""
        word = self.tokens[i]
        if word in words.TYPES:
            return word == "work_func_t" or self.tokens[i - 1] == "struct"
        if self.tokens[i - 1] in (*MEMBER, "struct"):
            return False
        return self.tokens[i + 1] == "(" or i in self.file.declared and \
            self.file.declared[i].macro or word.startswith(("system_", "WQ_", "__WQ_", "PF_"))

    def statement(self, i: int) -> Place:
        """Known by its first token. Each element of an initialiser is a statement too."""
        while (outer := self.source.parent[i]) >= 0 and self.tokens[outer] != "{":
            i = outer
        ends = (";", "{", "}", ",") if self.tokens[outer - 1] == "=" else (";", "{", "}")
        while self.tokens[i - 1] not in ends:
            i = min(i - 1, self.source.partner.get(i - 1, i))
        return Place(self.source, i)

    def join(self, i: int, *symbols: Symbol) -> None:
        scope = self.file.scope(i)
        if scope and scope.symbol.macro:
            symbols = (*symbols, scope.symbol)
        self.families.join(self.statement(i), *symbols)

    def note(self, i: int, trait: str) -> None:
        self.families.record(self.statement(i)).traits[trait] = Place(self.source, i)

    def refuse(self, i: int, reason: str) -> None:
        self.families.record(self.statement(i)).obstacles.append((Place(self.source, i), reason))

    def rewrite(self, i: int) -> None:
        self.families.record(self.statement(i)).uses.append(Place(self.source, i))
        if self.source.path not in self.resolver.driver.writable:
            self.refuse(i, "this file shares the work, but is not among those to convert")

    def check_declaration(self, i: int, symbol: Symbol) -> None:
        name = self.tokens[i]
        namesakes = self.resolver.namesakes(symbol)
        self.join(i, *namesakes)
        if symbol.typedef:
            self.refuse(i, f"the typedef {name} hides which variables are work")
        elif symbol.external and not any(other.defined for other in namesakes):
            self.refuse(i, f"{name} is defined outside these files")
        elif symbol.external and all(other.source.path.suffix != ".h" for other in namesakes) \
                and all(other.external for other in namesakes):
            self.refuse(i, f"{name} is not static and none of these headers declares it, "
                        "so its users are unknown")
        after = self.source.find(i, "=,;")
        if self.tokens[after] == "=" and self.source.parent[after] == self.source.parent[i] and \
                not symbol.macro and self.tokens[i + 1] != "(":
            self.check_origin(after + 1, self.source.find(after, ",;") - 1,
                              "work_func_t" if symbol.takes else symbol.tag)

        if symbol.takes and (place := self.reliance_on_cpu(symbol, {symbol})):
            self.families.record(symbol).traits["needs its CPU"] = place

    def reliance_on_cpu(self, function: Symbol, seen: set[Symbol]) -> Place | None:
        """Where this function of the file, or any in sight that it calls, uses the current CPU."""
        scope = self.file.scopes.get(function.token + 1)
        for i in range(scope.body, self.source.partner[scope.body]) if scope else ():
            if words.NEED_THIS_CPU.fullmatch(self.tokens[i]):
                return Place(self.source, i)
            if self.tokens[i + 1] != "(" or not self.source.is_name(i):
                continue
            for declared in self.resolver.resolve(self.file, i):
                for callee in self.resolver.namesakes(declared):
                    if callee not in seen:
                        seen.add(callee)
                        if place := self.proofs[callee.source].reliance_on_cpu(callee, seen):
                            return place
        return None

    def check_mention(self, i: int, symbols: list[Symbol]) -> None:
        symbol = symbols[0]
        tags = {symbol.tag for symbol in symbols}
        called = self.tokens[i + 1] == "("
        if symbol.macro:
            for first, last in self.source.arguments(i + 1) if called else ():
                if first == last:  # perhaps the name of a field
                    fields = self.resolver.fields(self.file, "", self.tokens[first])
                    self.join(i, *(field for field in fields if field.tracked))
            return
        if called:
            self.check_arguments(i, symbol.parameters)
            if symbol.tag in words.TYPES and symbol.callable:
                self.follow(i, self.source.partner[i + 1], tags)
        else:
            self.follow(i, i, tags)

    def check_use(self, i: int) -> None:
        name = self.tokens[i]
        self.join(i, *self.file.typed.get(i, ()))
        self.rewrite(i)
        if name in words.NO_EQUIVALENT:
            self.refuse(i, f"{name} {words.NO_EQUIVALENT[name]}")
            if name == "flush_scheduled_work":
                self.note(i, "flushes a system queue")
            elif name in ("PF_WQ_WORKER", "current_is_workqueue_rescuer"):
                self.join(i, *(s for s in self.file.declared.values() if s.tracked))
        elif name in words.TYPES:
            self.check_type(i)
        elif i in self.file.declared:
            self.refuse(i, f"the driver has a {name} of its own")
            self.note(i, "redefines workqueue")
        elif name in words.SYSTEM_QUEUES:
            self.check_system_queue(i)
        else:
            self.check_call(i)

    def check_type(self, i: int) -> None:
        tokens = self.tokens
        if self.file.typed.get(i) or tokens[i + 1] == ";":
            return
        if tokens[i:i + 4] == ["delayed_work", ",", "work", ")"]:
            self.rewrite(i + 2)
        start = self.statement(i).token
        if tokens[i + 1:i + 3] == ["*", ")"] and self.cast_before(i + 3):
            self.check_origin(i + 3, self.source.find(i + 3, ",;") - 1, tokens[i])
        elif not self.has_value(start, self.source.find(start, ";{")):
            self.refuse(i, f"this {tokens[i]} belongs to no variable that is declared here")

    def check_system_queue(self, i: int) -> None:
        self.note(i, "uses a system queue")
        if self.tokens[i] in words.PER_CPU_SYSTEM_QUEUES:
            self.note(i, "uses a per-CPU system queue")
        call = self.tokens[self.source.parent[i] - 1]
        if call in ("flush_workqueue", "drain_workqueue"):
            self.note(i, "flushes a system queue")
        if call not in ("queue_work", "queue_delayed_work", "mod_delayed_work"):
            self.note(i, "passes a system queue on")
        self.follow(i, i, {"workqueue_struct"})

    def check_call(self, i: int) -> None:
        name, tokens = self.tokens[i], self.tokens
        last = self.source.partner[i + 1]
        roles = words.CALLS[name]
        arguments = self.source.arguments(i + 1)
        if tokens[last] != ")" or len(arguments) < len(roles) or any(a > b for a, b in arguments) \
                or any(self.source.offsets[i] < directive.start < self.source.offsets[last]
                       for directive in self.source.directives):
            self.refuse(i, f"the arguments of {name}() cannot be told apart")
            return
        self.check_arguments(i, {n: words.ROLES[role] for n, role in enumerate(roles)})
        if name.endswith("_delayed_work") and name.startswith(("queue_", "schedule_", "mod_")):
            self.note(i, "delays work")
        if name.startswith("schedule_"):
            self.note(i, "uses a system queue")
            self.note(i, "uses a per-CPU system queue")
        elif name in ("flush_workqueue", "drain_workqueue", "queue_work_on"):
            self.note(i, "needs a queue of its own")
        elif name == "flush_work" and not self.is_plain_work(*arguments[0]):
            self.note(i, "flushes work that may be delayed")
        elif name.startswith("enable_") and (
                tokens[last + 1] != ";" or tokens[i - 1] not in (";", "{", "}", ")", "else")):
            self.refuse(i, f"the result of {name}() is used, and tpool_enable() has none")
        elif name == "current_work" and not {tokens[i - 1], tokens[last + 1]} & {"==", "!="}:
            self.refuse(i, "current_work() is not just compared with a work item")
            self.join(i, *(s for s in self.file.declared.values() if s.tracked))
        elif name == "current_work":
            first = self.statement(i).token
            others = self.values - {i}
            if others.isdisjoint(range(first, self.source.find(first, ";{"))):
                self.refuse(i, "current_work() is compared with work that is not declared here")
                self.join(i, *(s for s in self.file.declared.values() if s.tracked))
        if name in ("alloc_workqueue", "alloc_ordered_workqueue") and len(arguments) > 1:
            self.check_flags(i, *arguments[1])
        if name in words.RESULTS:
            self.follow(i, last, {words.RESULTS[name]})

    def is_plain_work(self, first: int, last: int) -> bool:
        """Whether this is the address of a work item that is not inside a delayed one."""
        while self.tokens[last] in ("]", ")") and last in self.source.partner:
            last = last - 1 if self.tokens[last] == ")" else self.source.partner[last] - 1
        return self.tokens[first] == "&" and "?" not in self.tokens[first:last] and \
            {symbol.tag for symbol in self.symbols.get(last, ())} == {"work_struct"}

    def check_flags(self, call: int, first: int, last: int) -> None:
        """Flags that are worked out elsewhere may hold any that the driver names."""
        if all(word.startswith("WQ_") or word in "0|()" for word in self.tokens[first:last + 1]):
            return
        for flag in ("WQ_BH", "__WQ_ORDERED"):
            if any(flag in source.tokens for source in self.proofs):
                self.refuse(call, f"these flags may hold {flag}")

    def check_overlay(self, i: int) -> None:
        """A task is larger than a work item, so it may not fit where that did."""
        first = self.source.path_start(i)
        tag = self.cast_before(first - (self.tokens[first - 1] == "&"))
        if tag and (inside := self.resolver.work_inside(self.file, tag)):
            self.join(i, *inside)
            self.refuse(i, f"struct {tag} would grow, and is laid over a buffer of fixed size")

    def has_value(self, first: int, last: int) -> bool:
        scope = self.file.scope(first)
        parameters = scope.parameters if scope else []
        return any(i in self.values or self.tokens[i] in parameters for i in range(first, last + 1))

    def check_arguments(self, call: int, tags: dict[int, str]) -> None:
        for n, (first, last) in enumerate(self.source.arguments(call + 1)):
            self.check_origin(first, last, tags.get(n, ""))

    def check_origin(self, first: int, last: int, tag: str) -> None:
        """What is used as work or as a queue must be known to be one."""
        if tag not in words.TYPES:
            return
        if not self.has_value(first, last) and \
                not words.GIVE_NEW_MEMORY.fullmatch(self.tokens[first]):
            self.refuse(first, f"{self.source.quote(first, last)} is not declared "
                        f"as {words.TYPES[tag]} in these files")
            if tag in words.ITEMS and self.tokens[first] != "&":
                self.suspect_structures(first)
        elif "##" in self.tokens[first:last + 1]:
            self.refuse(first, "a macro pastes this name together")

    def suspect_structures(self, i: int) -> None:
        """Work of unknown origin may be any structure that begins with a work item."""
        self.join(i, *self.resolver.leading_work(self.file))

    def cast_before(self, first: int) -> str | None:
        """The structure that the expression is cast to; "" for any other type."""
        opener = self.source.partner.get(first - 1, 0)
        if self.tokens[first - 1] != ")" or self.source.is_name(opener - 1):
            return None
        kind = [word for word in self.tokens[opener + 1:first - 1] if word != "const"]
        return kind[1] if kind[:1] == ["struct"] else "".join(kind) * (kind == ["work_func_t"])

    def follow(self, i: int, last: int, tags: set[str]) -> None:
        """Checks what becomes of the value that token i names."""
        source, tokens = self.source, self.tokens
        first = source.path_start(i)
        while True:
            before, after, outer = tokens[first - 1], tokens[last + 1], source.parent[first]
            if after == "[":
                last = source.partner[last + 1]
            elif after in MEMBER and tokens[last + 2] == "work" and "delayed_work" in tags:
                last += 2
                tags = {"work_struct"}
                self.rewrite(last)
            elif after in MEMBER:
                self.refuse(i, f"{source.quote(first, last + 2)} looks inside workqueue's own data")
                return
            elif before in ("&", "*"):
                first -= 1
            elif before == "(" and after == ")" and not source.is_name(first - 2) and \
                    tokens[first - 2] != ")" or before == "(" and after == ")" and \
                    self.cast_before(first - 1) is not None:
                first, last = first - 1, last + 1
            elif before == "(" and tokens[first - 2] in words.RETURN_IT and after in ",)":
                first, last = first - 2, source.partner[outer]
            elif before in "?:" and after in ":;,)" or after == "?" and tokens[last + 2] == ":":
                last = source.find(last + 1, ",;") - 1
                while tokens[first - 1] not in ("=", ",", "(", "return", ";", "{"):
                    first = min(first - 1, source.partner.get(first - 1, first))
            elif (tag := self.cast_before(first)) in words.TYPES:
                first = source.partner[first - 1]
            else:
                break
        if tag is None:
            self.check_destination(i, first, last, tags)
        elif (head := self.resolver.first_field(self.file, tag)) and head.tracked:
            self.join(i, head)
        else:
            self.refuse(i, f"{source.quote(first, last)} is cast to another type")

    def follow_parameter(self, macro: Symbol, position: int, call: Place, tags: set[str]) -> None:
        scope = self.file.scopes.get(macro.token + 1)
        if not macro.macro or not scope:
            return
        # Whatever is not named is among the variable arguments.
        names = scope.parameters[position:position + 1] or scope.parameters[-1:]
        for i in range(scope.body, self.source.partner[scope.body]):
            if self.tokens[i] in names and self.tokens[i - 1] != "#":
                self.join(i)
                self.families.join(call, macro)
                if i not in self.followed:
                    self.followed.add(i)
                    self.follow(i, i, tags)

    def check_destination(self, i: int, first: int, last: int, tags: set[str]) -> None:
        source, tokens = self.source, self.tokens
        before, after, outer = tokens[first - 1], tokens[last + 1], source.parent[first]
        text = source.quote(first, last)
        scope = self.file.scope(i)
        if after == "=":
            kind = min(tags & words.TYPES.keys(), default="work_func_t")
            self.check_origin(last + 2, source.find(last + 1, ",;") - 1, kind)
        elif after not in (";", ",", ")", "}"):
            pass
        elif before == "=":
            if not self.has_value(source.path_start(first - 2), first - 2):
                self.refuse(i, f"{text} is stored where it cannot be followed")
        elif before == "return":
            if scope and scope.symbol.tag in words.TYPES:
                self.join(i, scope.symbol)
            else:
                self.refuse(i, f"{text} is returned as another type")
        elif before in ("(", ",") and tokens[outer] == "(":
            self.check_receiver(i, first, text, tags)
        elif scope and scope.symbol.macro and scope.body == outer:
            for proof in self.proofs.values():
                proof.follow_result(scope.symbol, tags)
        elif before in ("{", ",") or tokens[last + 1:last + 4] == [";", "}", ")"]:
            self.refuse(i, f"{text} is stored where it cannot be followed")

    def follow_result(self, macro: Symbol, tags: set[str]) -> None:
        """The macro stands for the value, wherever this file uses it."""
        name = macro.source.tokens[macro.token]
        for i, word in enumerate(self.tokens):
            if word == name and i not in self.followed and i not in self.file.declared and \
                    macro in self.resolver.resolve(self.file, i):
                self.followed.add(i)
                called = macro.callable and self.tokens[i + 1] == "("
                self.follow(i, self.source.partner[i + 1] if called else i, tags)

    def check_receiver(self, i: int, first: int, text: str, tags: set[str]) -> None:
        call = self.source.parent[first] - 1
        name = self.tokens[call]
        position = self.source.position(first)
        receivers = self.resolver.resolve(self.file, call)
        if name in words.FIND_ITS_CONTAINER:
            if position == 0 and not self.has_value(*self.source.arguments(call + 1)[-1]) and \
                    self.tokens[self.source.partner[call + 1] - 3] != "delayed_work":
                self.refuse(i, f"{text} is part of a structure that is not declared in these files")
        elif name in words.CALL_BACK_WITH_IT:
            self.check_arguments(call, {1: "work_func_t"})
        elif name.startswith("EXPORT_SYMBOL"):
            pass  # its users include the header that declares it
        elif name in words.NAMES or words.ONLY_LOOK.fullmatch(name):
            pass
        elif any(receiver.macro and receiver.callable for receiver in receivers):
            for macro in receivers:
                self.proofs[macro.source].follow_parameter(macro, position, self.statement(i), tags)
        elif not any(position in r.takes or r.tag == "work_func_t" for r in receivers):
            receiver = f"{name}()" if self.source.is_name(call) else "a function"
            self.refuse(i, f"{text} is passed to {receiver}, which is not converted")


CONFLICTS = [
    ("needs a queue of its own", "passes a system queue on",
     "this queue may be a system one, and tpool_default is neither flushed nor per-CPU"),
    ("needs its CPU", "uses a per-CPU system queue",
     "this work relies on its CPU, and tpool_default may run it on any"),
    ("flushes work that may be delayed", "delays work",
     "this may be delayed work, whose delay flush_work() leaves running and tpool cuts short"),
]


def prove(resolver: Resolver) -> list[Family]:
    """The families that have a use in a named file."""
    sets = Families()
    proofs: dict[Source, FileProof] = {}
    for file in resolver.files.values():
        proofs[file.source] = FileProof(resolver, sets, file, proofs)
    for proof in proofs.values():
        proof.run()
    families = sets.merged()

    for family in families:
        for trait, other, reason in CONFLICTS:
            if trait in family.traits and other in family.traits:
                family.obstacles.append((family.traits[trait], reason))
    for culprit in families:
        for family in families:
            if "redefines workqueue" in culprit.traits or \
                    "flushes a system queue" in culprit.traits and \
                    "uses a system queue" in family.traits:
                family.obstacles = family.obstacles or culprit.obstacles
    return [family for family in families
            if any(use.source.path in resolver.driver.named for use in family.uses)]
