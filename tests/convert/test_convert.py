# SPDX-License-Identifier: GPL-2.0
"""Runs tpool-convert on small inputs. In each, "- " marks a line that goes, "+ " one that comes."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path.insert(0, str(TOOLS / "convert"))

DEVICE = """\
- #include <linux/workqueue.h>
+ #include "tpool_wq.h"
struct dev {
- \tstruct work_struct work;
+ \tstruct tpool_task work;
- \tstruct delayed_work poll;
+ \tstruct tpool_timed_task poll;
- \tstruct workqueue_struct *wq;
+ \tstruct tpool *wq;
};
"""
FUNCTION = """\
- static void fn(struct work_struct *w) { }
+ static void fn(struct tpool_task *w) { }
"""
KICK = """\
#include "dev.h"
+ #include "tpool_wq.h"
static void kick(struct dev *d)
{
- \tqueue_work(d->wq, &d->work);
+ \ttpool_queue_work(d->wq, &d->work);
}
"""

CALLS = {
    "INIT_WORK(&d->work, fn)": "tpool_task_init(&d->work, fn, NULL)",
    "INIT_WORK_ONSTACK(&d->work, fn)": "tpool_task_init(&d->work, fn, NULL)",
    "INIT_DELAYED_WORK(&d->poll, fn)": "tpool_timed_task_init(&d->poll, fn, NULL)",
    "INIT_DELAYED_WORK_ONSTACK(&d->poll, fn)": "tpool_timed_task_init(&d->poll, fn, NULL)",
    "DECLARE_WORK(one, fn)": "DEFINE_TPOOL_TASK(one, fn, NULL)",
    "DECLARE_DELAYED_WORK(two, fn)": "DEFINE_TPOOL_TIMED_TASK(two, fn, NULL)",
    "devm_work_autocancel(x, &d->work, fn)": "devm_tpool_task_autocancel(x, &d->work, fn)",
    "devm_delayed_work_autocancel(x, &d->poll, fn)":
        "devm_tpool_timed_task_autocancel(x, &d->poll, fn)",
    "destroy_work_on_stack(&d->work)": "tpool_destroy_work_on_stack(&d->work)",
    "destroy_delayed_work_on_stack(&d->poll)": "tpool_destroy_work_on_stack(&d->poll)",
    'd->wq = alloc_workqueue("a%d", flags, 2, n)':
        'd->wq = tpool_alloc_workqueue("a%d", flags, 2, n)',
    'd->wq = alloc_ordered_workqueue("a", 0)': 'd->wq = tpool_alloc_ordered_workqueue("a", 0)',
    "d->wq = create_workqueue(s)": 'd->wq = tpool_alloc_workqueue("%s", WQ_MEM_RECLAIM, 1, s)',
    "d->wq = create_singlethread_workqueue(s)":
        'd->wq = tpool_alloc_ordered_workqueue("%s", WQ_MEM_RECLAIM, s)',
    "d->wq = create_freezable_workqueue(s)":
        'd->wq = tpool_alloc_ordered_workqueue("%s", WQ_FREEZABLE | WQ_MEM_RECLAIM, s)',
    "flush_workqueue(d->wq)": "tpool_flush(d->wq)",
    "drain_workqueue(d->wq)": "tpool_drain(d->wq)",
    "destroy_workqueue(d->wq)": "tpool_destroy_workqueue(d->wq)",
    "x = !queue_work(d->wq, &d->work)": "x = !tpool_queue_work(d->wq, &d->work)",
    "queue_work_on(1, d->wq, &d->poll.work)": "tpool_queue_work_on(1, d->wq, &d->poll.task)",
    "schedule_work(&d->work)": "tpool_queue_work(tpool_default, &d->work)",
    "queue_delayed_work(d->wq, &d->poll, HZ)": "tpool_queue_delayed_work(d->wq, &d->poll, HZ)",
    "schedule_delayed_work(&d->poll, 0)": "tpool_queue_delayed_work(tpool_default, &d->poll, 0)",
    "mod_delayed_work(d->wq, &d->poll, n)": "tpool_mod_delayed_work(d->wq, &d->poll, n)",
    "x = current_work() == &d->work": "x = tpool_current_task() == &d->work",
    "work_pending(&d->work)": "tpool_task_pending(&d->work)",
    "delayed_work_pending(&d->poll)": "tpool_task_pending(&d->poll.task)",
    "flush_work(&d->work)": "tpool_flush_work(&d->work)",
    "flush_delayed_work(&d[1].poll)": "tpool_flush_work(&d[1].poll.task)",
    "cancel_work(&d->work)": "tpool_cancel(NULL, &d->work)",
    "cancel_work_sync(&d->work)": "tpool_cancel_sync(NULL, &d->work)",
    "cancel_delayed_work(to_delayed_work(&d->work))":
        "tpool_cancel(NULL, &to_tpool_timed_task(&d->work)->task)",
    "cancel_delayed_work_sync(n ? &d->poll : &d[1].poll)":
        "tpool_cancel_sync(NULL, &(n ? &d->poll : &d[1].poll)->task)",
    "disable_work_sync(&d->work)": "tpool_disable_sync(NULL, &d->work)",
    "disable_delayed_work_sync(&d->poll)": "tpool_disable_sync(NULL, &d->poll.task)",
    "enable_work(&d->work)": "tpool_enable(&d->work)",
    "enable_delayed_work(&d->poll)": "tpool_enable(&d->poll.task)",
    **{f"queue_work(system{kind}_wq, &d->work)": "tpool_queue_work(tpool_default, &d->work)"
       for kind in ("", "_percpu", "_long", "_unbound", "_dfl", "_power_efficient")},
}

# A statement that keeps d->work on workqueue, and what the reason must say.
OBSTACLES = {
    "queue_work(system_bh_wq, &d->work)": "system_bh_wq runs work in a softirq",
    'd->wq = alloc_workqueue("a", WQ_BH, 0)': "WQ_BH runs work in a softirq",
    'f = WQ_BH; d->wq = alloc_workqueue("a", f, 0)': "these flags may hold WQ_BH",
    "queue_work(system_freezable_wq, &d->work)": "allocate a WQ_FREEZABLE queue",
    "queue_work(system_highpri_wq, &d->work)": "allocate a WQ_HIGHPRI queue",
    "schedule_work_on(1, &d->work)": "needs a per-CPU pool",
    "queue_work_on(1, system_wq, &d->work)": "may be a system one",
    "d->wq = system_wq; flush_workqueue(d->wq)": "may be a system one",
    "schedule_work(&d->work); flush_workqueue(system_long_wq)": "may be a system one",
    "schedule_work(&d->work); flush_scheduled_work()": "tpool_default cannot be flushed",
    "queue_delayed_work_on(1, d->wq, &d->poll, 1)": "names a CPU",
    "INIT_DEFERRABLE_WORK(&d->poll, fn)": "lets an idle CPU sleep",
    "flush_work(&d->poll.work)": "this may be delayed work",
    "struct work_struct *w = &d->poll.work; flush_work(w)": "this may be delayed work",
    "x = enable_work(&d->work)": "the result of enable_work() is used",
    "x = current->flags & PF_WQ_WORKER": "whether the thread is a workqueue's",
    "x = !current_work()": "not just compared",
    "x = current_work() == &net->work": "compared with work that is not declared here",
    "x = d->work.func == fn": "d->work.func looks inside",
    "x = d->poll.timer.expires": "d->poll.timer looks inside",
    "ieee80211_queue_work(hw, &d->work)": "&d->work is passed to ieee80211_queue_work()",
    "elsewhere(n ? d->wq : NULL)": "is passed to elsewhere()",
    "elsewhere((READ_ONCE(d->wq)))": "is passed to elsewhere()",
    "queue_work(net->wq, &d->work)": "net->wq is not declared",
    "queue_work(d->wq, &net->work)": "&net->work is not declared",
    "queue_work(d->wq, opaque)": "opaque is not declared",
    "d->wq = opaque": "opaque is not declared",
    "INIT_WORK(&d->work, elsewhere)": "elsewhere is not declared",
    "opaque = &d->work": "&d->work is stored where",
    "void *list[] = { d->wq }": "d->wq is stored where",
    "x = (unsigned long)&d->work": "&d->work is cast",
    "return d->wq": "d->wq is returned as another type",
    "d = (struct dev *)skb->cb": "struct dev would grow",
    "x = container_of(&d->work, struct net, work)": "a structure that is not declared",
}


def before(text):
    return re.sub(r"^\+ .*\n|^- ", "", text, flags=re.M)


def after(text):
    return re.sub(r"^- .*\n|^\+ ", "", text, flags=re.M)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(before(text).encode("latin-1"))

    def read(self, name):
        return (self.folder / name).read_bytes().decode("latin-1")

    def tool(self, *arguments, status=0):
        result = subprocess.run([TOOLS / "tpool-convert", *arguments], cwd=self.folder,
                                capture_output=True)
        self.said = os.fsdecode(result.stderr)
        self.assertEqual(result.returncode, status, self.said)
        return result.stdout

    def expect(self, files, *arguments, status=0):
        """Takes one text, or several by their names."""
        files = {"a.c": files} if isinstance(files, str) else files
        self.write(files)
        self.tool(*arguments or ["."], status=status)
        for name, text in files.items():
            self.assertEqual(self.read(name), after(text), name)

    def expect_refusal(self, files, message, *arguments):
        files = {"a.c": files} if isinstance(files, str) else files
        self.expect({name: before(text) for name, text in files.items()}, *arguments, status=1)
        self.assertIn(message, self.said)


class Output(Case):
    def test_every_call(self):
        import vocabulary

        tested = set(re.findall(r"\w+", " ".join(CALLS)))
        self.assertEqual(set(), {*vocabulary.CALLS, *vocabulary.SYSTEM_QUEUES} - tested)
        lines = "".join(f"- \t{old};\n+ \t{new};\n" for old, new in CALLS.items())
        self.expect(DEVICE + FUNCTION + "void f(struct dev *d)\n{\n" + lines + "}\n")

    def test_a_second_run_changes_nothing(self):
        self.expect(DEVICE)
        self.expect(after(DEVICE))

    def test_layout_and_comments_are_kept(self):
        self.expect(DEVICE + """\
struct columns {
- \tstruct workqueue_struct\t\t*tabs;
+ \tstruct tpool\t\t\t*tabs;
- \tstruct delayed_work      spaces;
+ \tstruct tpool_timed_task  spaces;
};
static void f(struct dev *d)
{
\tputs("queue_work(d->wq)");\t/* struct work_struct */
- \tif (queue_delayed_work(d->wq, /* soon */
- \t\t\t       &d->poll, max(a,
- \t\t\t\t\t     b)))
+ \tif (tpool_queue_delayed_work(d->wq, /* soon */
+ \t\t\t\t     &d->poll, max(a,
+ \t\t\t\t\t\t   b)))
- \t\tschedule_work(
+ \t\ttpool_queue_work(tpool_default,
\t\t\t&d->work);
}
""")

    def test_macros_guards_and_all_branches(self):
        self.expect(DEVICE + """\
- #define STOP(w) cancel_delayed_work(&(w))
+ #define STOP(w) tpool_cancel(NULL, &(w).task)
- #define TO_DEV(w) container_of(w, struct dev, poll.work)
+ #define TO_DEV(w) container_of(w, struct dev, poll.task)
- static void fn(struct work_struct *w)
+ static void fn(struct tpool_task *w)
{
\tstruct dev *d = TO_DEV(w);

\tguard(mutex)(&d->lock);
#ifdef A
\tif (a) {
- \t\tflush_work(&d->work);
+ \t\ttpool_flush_work(&d->work);
#else
\tif (b) {
#endif
\t\tSTOP(d->poll);
\t}
}
- static DEFINE_PER_CPU(struct work_struct, each);
+ static DEFINE_PER_CPU(struct tpool_task, each);
static void g(void)
{
- \tINIT_WORK(per_cpu_ptr(&each, 0), fn);
+ \ttpool_task_init(per_cpu_ptr(&each, 0), fn, NULL);
}
""")

    def test_lookalikes_are_left_alone(self):
        self.expect(DEVICE + """\
struct other { struct inner poll; int (*queue_work)(int); bool flush_work; };
static void f(struct other *o)
{
\to->poll.work = o->queue_work(o->flush_work);
}
""")

    def test_an_initialiser_sets_the_fields_of_its_own_structure(self):
        self.expect(DEVICE + """\
struct limits { int poll; struct inner { int work; } inner; };
static const struct limits limits __initconst = { .poll = 96, .inner = { .work = 1 } };
""")

    def test_macros_that_rename_a_structure_or_a_field(self):
        self.expect(DEVICE + """\
#define port dev
#define first_poll devs[0].poll
struct card { struct port *port; struct dev devs[2]; };
static void f(struct card *c)
{
- \tflush_work(&c->port->work);
+ \ttpool_flush_work(&c->port->work);
- \tschedule_work(&c->first_poll.work);
+ \ttpool_queue_work(tpool_default, &c->first_poll.task);
}
""")

    def test_function_pointers_and_devres_actions(self):
        self.expect(DEVICE + FUNCTION + """\
- struct ops { void (*run)(struct work_struct *); work_func_t other; };
+ struct ops { void (*run)(struct tpool_task *); tpool_run_fn other; };
static const struct ops ops = { .run = fn, .other = fn };
static void release(void *data)
{
- \tdestroy_workqueue(data);
+ \ttpool_destroy_workqueue(data);
}
static void f(struct dev *d)
{
- \tINIT_WORK(&d->work, ops.run);
+ \ttpool_task_init(&d->work, ops.run, NULL);
\tdevm_add_action_or_reset(x, release, d->wq);
}
""")

    def test_the_include_is_unconditional(self):
        self.expect({"a.h": """\
#ifndef A_H
#define A_H
+\x20
+ #include "tpool_wq.h"
#ifdef B
#include <linux/workqueue.h>
#endif
- struct a { struct work_struct work; };
+ struct a { struct tpool_task work; };
#endif
"""})

    def test_line_ends_and_stray_bytes_survive(self):
        self.expect(("/* \xe9\xff\x0c */\n" + DEVICE).replace("\n", "\r\n") + "/* no newline */")


class Refusals(Case):
    def test_each_obstacle_is_named_and_keeps_its_family(self):
        start = before(DEVICE + FUNCTION) + """\
static void *f(struct dev *d, struct net *net, void *opaque)
{
\tINIT_WORK(&d->work, fn);
\tqueue_work(d->wq, &d->work);
\tqueue_delayed_work(d->wq, &d->poll, 1);
"""
        line = start.count("\n") + 1
        for statement, reason in OBSTACLES.items():
            with self.subTest(statement):
                self.expect_refusal(f"{start}\t{statement};\n}}\n", reason)
                self.assertRegex(self.said, rf"(?m)^a\.c:{line}: .*{re.escape(reason)}")
                self.assertIn(f"a.c:3: stays because of a.c:{line}\n", self.said)

    def test_other_families_still_move(self):
        self.expect(DEVICE + """\
struct irq { struct work_struct work; };
static void f(struct dev *d, struct irq *irq)
{
\tqueue_work(system_bh_wq, &irq->work);
- \tqueue_work(d->wq, &d->work);
+ \ttpool_queue_work(d->wq, &d->work);
}
""", status=1)
        self.assertEqual(self.said, "a.c:10: system_bh_wq runs work in a softirq, and a pool has "
                         "threads\na.c:7: stays because of a.c:10\n"
                         "uses converted: 4, files: 1, uses left on workqueue: 3\n")

    def test_work_that_needs_its_cpu(self):
        self.expect_refusal("""\
static void fn(struct work_struct *w)
{
\tthis_cpu_inc(count);
}
static DECLARE_WORK(work, fn);
static void f(void) { schedule_work(&work); }
""", "a.c:3: this work relies on its CPU")

    def test_work_that_calls_what_needs_its_cpu(self):
        work = """\
#define LOCAL() this_cpu_ptr(&lists)
static void drain(int depth) { if (depth) drain(depth - 1); else empty(LOCAL()); }
- static void fn(struct work_struct *w) { drain(1); }
+ static void fn(struct tpool_task *w) { drain(1); }
- static DECLARE_WORK(work, fn);
+ static DEFINE_TPOOL_TASK(work, fn, NULL);
"""
        self.expect_refusal(work + "static void f(void) { schedule_work(&work); }\n",
                            "a.c:1: this work relies on its CPU")
        self.expect(DEVICE + work + """\
- static void f(struct dev *d) { queue_work_on(1, d->wq, &work); }
+ static void f(struct dev *d) { tpool_queue_work_on(1, d->wq, &work); }
""")

    def test_a_macro_that_lets_work_out(self):
        self.expect_refusal("""\
#define KICK(w) do { elsewhere(w); schedule_work(w); } while (0)
static struct work_struct work;
static void f(void) { KICK(&work); }
""", "a.c:1: w is passed to elsewhere()")

    def test_a_macro_that_renames_a_call(self):
        self.expect_refusal("#define kick schedule_work\nstatic struct work_struct work;\n"
                            "static void f(void) { kick(&work); }\n",
                            "a.c:3: &work is passed to kick()")

    def test_a_macro_that_stands_for_work(self):
        for macro, use, line in [("WORK (&work)", "WORK", 3), ("PICK(n) &work", "PICK(1)", 3),
                                 ("SAME(w) (w)", "SAME(&work)", 3),
                                 ("WORK ({ ready(); &work; })", "WORK", 2)]:
            with self.subTest(macro):
                self.expect_refusal(f"static struct work_struct work;\n#define {macro}\n"
                                    f"static void f(void) {{ opaque = {use}; }}\n",
                                    f"a.c:1: stays because of a.c:{line}")

    def test_a_structure_that_is_used_as_its_first_field(self):
        for statement in ("schedule_work(opaque)", "schedule_work((struct work_struct *)job)",
                          "elsewhere((struct work_struct *)job)"):
            self.expect_refusal("struct job { struct work_struct work; };\n"
                                f"void f(struct job *job, void *opaque) {{ {statement}; }}\n",
                                "a.c:1: stays because of a.c:2")

    def test_symbols_that_others_can_link_to(self):
        self.expect_refusal("struct workqueue_struct *wq;\n", "a.c:1: wq is not static")
        self.expect_refusal("extern struct work_struct w;\n", "a.c:1: w is defined outside")

    def test_a_typedef(self):
        self.expect_refusal("typedef struct work_struct job_t;\n", "a.c:1: the typedef job_t")

    def test_a_driver_that_redefines_workqueue(self):
        self.expect_refusal(DEVICE + "#define schedule_work(w) mine(w)\n",
                            "a.c:7: the driver has a schedule_work of its own")

    def test_unfinished_code(self):
        self.expect_refusal("static struct work_struct w;\nvoid f(void) { schedule_work(&w",
                            "a.c:2: the arguments of schedule_work() cannot be told apart")


class Files(Case):
    HEADER = re.sub(".* poll;\n", "", DEVICE)

    def test_a_file_brings_its_header(self):
        self.expect({"a.c": KICK, "dev.h": self.HEADER, "other.c": before(DEVICE)}, "a.c")

    def test_a_neighbour_that_shares_the_work(self):
        files = {"a.c": KICK, "b.c": KICK, "dev.h": self.HEADER}
        self.expect_refusal(files, "b.c:4: this file shares the work", "a.c")
        self.expect(files, "a.c", "b.c")
        self.expect(files, "--within", ".", "a.c")

    def test_a_header_outside_the_folder_is_not_changed(self):
        self.expect_refusal({"d/a.c": KICK.replace("dev.h", "../dev.h"), "dev.h": self.HEADER},
                            "dev.h:3: this file shares the work", "d")

    def test_a_public_header_and_its_other_users(self):
        user = KICK.replace('"dev.h"', "<linux/dev.h>")
        files = {"d/a.c": user, "e/b.c": user, "include/linux/dev.h": self.HEADER}
        self.expect_refusal(files, "d/a.c:4: d->wq is not declared", "d")
        self.expect(files, "d", "--within", "include/linux/dev.h", "--within", "e")

    def test_odd_paths(self):
        folder = os.fsdecode(b"-a b/$(x) 'q' *\xff")
        self.expect({f"{folder}/sub/caf\xe9.c": KICK, f"{folder}/include/dev.h": self.HEADER},
                    "--", "-a b/")

    def test_report_changes_nothing_and_prints_what_would_change(self):
        files = {"my driver/a.c": KICK + "/* no newline */", "my driver/dev.h": self.HEADER}
        self.write(files)
        diff = self.tool("--report", "my driver")
        self.assertEqual(sorted(os.listdir(self.folder / "my driver")), ["a.c", "dev.h"])
        for name, text in files.items():
            self.assertEqual(self.read(name), before(text))
        subprocess.run(["patch", "-s", "-p0"], input=diff, cwd=self.folder, check=True)
        for name, text in files.items():
            self.assertEqual(self.read(name), after(text))

    def test_bad_arguments_change_nothing(self):
        self.write({"a.c": DEVICE, "notes.txt": "", "empty/README": ""})
        for arguments, cause in [(["a.c", "missing.c"], "missing.c: no such file"),
                                 (["a.c", "notes.txt"], "notes.txt: neither a folder nor"),
                                 (["a.c", "--within", "gone"], "gone: no such file"),
                                 (["empty"], "no .c or .h file in empty"),
                                 ([], "PATH")]:
            self.tool(*arguments, status=2)
            self.assertIn(cause, self.said)
        self.assertEqual(self.read("a.c"), before(DEVICE))


if __name__ == "__main__":
    unittest.main()
