# SPDX-License-Identifier: GPL-2.0
"""Converts a seeded sample of the kernel's files that use workqueue, and compiles the results.

A file counts if none of its uses stays, and it compiles along with every other C file that had to
change with it. Files that do not compile even unconverted are passed over. A file is first tried
within its subsystem's folder, and then with its public headers and their other users too.
"""

import collections
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
USES_WORKQUEUE = (r"\b(INIT_\w*WORK\w*|DECLARE_\w*WORK|(queue|schedule|mod|cancel|flush)_"
                  r"(delayed_|rcu_)?work(_on|_sync|_node)?|"
                  r"(alloc|create|flush|drain|destroy)_(\w+_)?workqueue)\(")
SHARED = re.compile(r"not declared|which is not converted|not among those|defined outside|"
                    r"users are unknown")
DECLARES_WORK = re.compile(r"struct\s+(work_struct|delayed_work|workqueue_struct)\b")
MOST_USERS = 50  # of a header that is a driver's own, and not the kernel's
OUTCOMES = {"converted": "convert whole, and compile",
            "with header": "do so once their own header in include/ is converted too",
            "shared": "share work or a queue with other code",
            "refused": "use something else that has to stay",
            "broken": "convert, but do not compile"}


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="latin-1", **options)


def closure(start, edges):
    found, new = set(), set(start)
    while new:
        found |= new
        new = set().union(*(edges[name] for name in new)) - found
    return found


class Tree:
    """Links to the kernel's source, in which files can be patched and put back."""

    def __init__(self, linux, headers, scratch):
        self.linux, self.headers, self.root = linux, headers, scratch / "linux"
        self.changed_headers = scratch / "include"
        self.public_includes = collections.defaultdict(set)
        self.includers = collections.defaultdict(set)
        for line in run("grep", "-roE", "--include=*.[ch]", "--exclude-dir=tools",
                        r"^#\s*include\s*<[^>]+", cwd=linux, check=True).stdout.splitlines():
            file, header = line.partition(":")[0], "include/" + line.partition("<")[2]
            self.public_includes[file].add(header)
            self.includers[header].add(file)

        run("cp", "-rs", linux, self.root, check=True)
        (scratch / "Kbuild").write_text("obj-m := probe.o\n")
        (scratch / "probe.c").write_text("")
        run("make", "-C", headers, f"M={scratch}", "probe.o", check=True)
        command = shlex.split((scratch / ".probe.o.cmd").read_text().partition("\n")[0])
        self.compiler = [word for word in command[2:command.index("-c")]
                         if not word.startswith("-Wp,")]
        self.compiler.insert(1, f"-I{self.changed_headers}")

    def text(self, file):
        path = self.linux / file
        return path.read_text("latin-1") if path.is_file() else ""

    def own_headers(self, file):
        """The little-used headers in include/ that declare work for it, and where they are used."""
        local = [file, *(str(Path(file).with_name(name))
                         for name in re.findall(r'#\s*include\s*"([^"/]+)"', self.text(file)))]
        places = set()
        for header in closure(local, self.public_includes) - {*local}:
            if DECLARES_WORK.search(self.text(header)):
                users = closure([header], self.includers)
                if len(users) <= MOST_USERS:
                    places |= {user if user.startswith("include/") else str(Path(user).parent)
                               for user in users}
        return sorted(places)

    def include_options(self, file):
        """Its own folder, those above it, and those that their makefiles name."""
        for folder in Path(file).parents[:-1]:
            here = self.root / folder
            yield from ("-iquote", here, "-idirafter", here, "-idirafter", here / "include")
            for makefile in (here / "Makefile", here / "Kbuild"):
                text = makefile.read_text("latin-1") if makefile.exists() else ""
                text = text.replace("$(src)", str(here)).replace("$(srctree)", str(self.root))
                yield from (f"-I{path}" for path in re.findall(r"-I\s*(/\S+)", text))
        yield from ("-I", TOP, "-idirafter", self.root / "include/trace")

    def errors(self, file):
        result = run(*self.compiler, *self.include_options(file), "-fsyntax-only",
                     self.root / file, cwd=self.headers)
        return result.stderr if result.returncode else ""

    def errors_with(self, diff, changed, files):
        for file in changed:
            (self.root / file).unlink()
            shutil.copy(self.linux / file, self.root / file)
        run("patch", "-p0", "--binary", input=diff, cwd=self.root, check=True)
        for file in changed:
            if file.startswith("include/"):
                run("cp", "--parents", file, self.changed_headers.parent, cwd=self.root, check=True)
        errors = {file: self.errors(file) for file in files}
        shutil.rmtree(self.changed_headers, ignore_errors=True)
        for file in changed:
            (self.root / file).unlink()
            (self.root / file).symlink_to(self.linux / file)
        return {file: text for file, text in errors.items() if text}


def convert(tree, file, places):
    """Whether it converts whole, the diff, the files in that, and what the converter said."""
    result = run(TOP / "tools/tpool-convert", "--report", file,
                 *(f"--within={place}" for place in places), cwd=tree.linux)
    if "uses left on workqueue" not in result.stderr:
        sys.exit(f"the converter failed on {file}: {result.stderr}")
    changed = re.findall(r"^\+\+\+ (.*)", result.stdout, re.M)
    return not result.returncode and file in changed, result.stdout, changed, result.stderr


def attempt(tree, file):
    """The outcome and its details."""
    if tree.errors(file):
        return "passed over", ""
    subsystem = Path(*Path(file).parent.parts[:2])
    success = "converted"
    whole, diff, changed, said = convert(tree, file, [subsystem])
    if not whole and SHARED.search(said) and (places := tree.own_headers(file)):
        success = "with header"
        whole, diff, changed, said = convert(tree, file, [subsystem, *places])
    if not whole:
        return "shared" if SHARED.search(said) else "refused", said
    errors = tree.errors_with(diff, changed, [name for name in changed if name.endswith(".c")])
    broken = [text for other, text in errors.items() if not tree.errors(other)]
    return ("broken", "".join(broken)) if broken else (success, " ".join(changed) + "\n")


def main(linux, headers, log, size, seed):
    if not (size.isdigit() and int(size) and seed.isdigit()):
        sys.exit(f"error: the sample's size and its seed are numbers, not '{size}' and '{seed}'")
    found = run("grep", "-rlE", "--include=*.c", "--exclude-dir=tools", USES_WORKQUEUE,
                cwd=linux, check=True).stdout.split()
    files = sorted(set(found) - {"kernel/workqueue.c"})
    random.Random(int(seed)).shuffle(files)

    counts = collections.Counter()
    passed_over = 0
    with tempfile.TemporaryDirectory() as scratch, open(log, "w", buffering=1) as details:
        tree = Tree(Path(linux), Path(headers), Path(scratch))
        for file in files:
            outcome, text = attempt(tree, file)
            print(f"{outcome:12}{file}", flush=True)
            details.write(f"== {outcome} {file}\n{text}")
            passed_over += outcome == "passed over"
            counts[outcome] += outcome != "passed over"
            if counts.total() == int(size):
                break
    print(f"\nOf {counts.total()} files, drawn from {len(files)} with seed {seed}:")
    for outcome, meaning in OUTCOMES.items():
        print(f"{counts[outcome]:5} {counts[outcome] / counts.total():6.1%}  {meaning}")
    print(f"{passed_over} more were passed over, since they do not compile as they are.")
    print(f"The reasons are in {log}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
