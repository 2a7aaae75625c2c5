/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark speaks to the profiler in no-ops, "nopl MARK(%rax)". */
#ifndef _TPOOL_BENCH_MARKS_H
#define _TPOOL_BENCH_MARKS_H

#define MARK_START	0x74700001	/* count from here */
#define MARK_STOP	0x74700002
#define MARK_REPORT	0x74700003	/* the counts belong to the row just printed */
#define MARK_FORGET	0x74700004

#endif /* _TPOOL_BENCH_MARKS_H */
