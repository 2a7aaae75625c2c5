/* SPDX-License-Identifier: GPL-2.0 */
/* Flushes of a pool or a group. The caller provides the locking. */
#ifndef _TPOOL_LEDGER_H
#define _TPOOL_LEDGER_H

#include "core/wait.h"

/* The ticket of a timed task that is not due: no flush waits for it. */
#define TPOOL_NO_TICKET U64_MAX

/* The tasks whose tickets lie between the previous mark's cutoff and this one's. */
struct tpool_mark {
	struct rb_node node;
	u64 cutoff;
	unsigned int remaining;		/* 0 once it has left the ledger */
	struct list_head flushers;	/* wait for these tasks and all earlier ones */
};

struct tpool_flusher {
	struct tpool_waiter waiter;
	struct tpool_mark mark;		/* unused if it can share another's */
};

void tpool_ledger_add(struct tpool_ledger *ledger, struct tpool_flusher *flusher, u64 cutoff,
		      unsigned int outstanding);
void tpool_ledger_abandon(struct tpool_ledger *ledger, struct tpool_flusher *flusher);
void tpool_ledger_extend_first(struct tpool_ledger *ledger);
struct tpool_mark *tpool_ledger_find(struct tpool_ledger *ledger, u64 ticket);
void tpool_ledger_close(struct tpool_ledger *ledger, struct tpool_mark *mark);

static __always_inline void tpool_ledger_count_off(struct tpool_ledger *ledger,
						   struct tpool_mark *mark)
{
	ledger->covered--;
	if (unlikely(!--mark->remaining))
		tpool_ledger_close(ledger, mark);
}

/* The task with @ticket has ended. */
static __always_inline void tpool_ledger_end(struct tpool_ledger *ledger, u64 ticket)
{
	struct tpool_mark *first = rb_entry_safe(rb_first_cached(&ledger->marks), struct tpool_mark,
						 node);

	if (!first)
		return;
	if (likely(ticket < first->cutoff))
		tpool_ledger_count_off(ledger, first);
	else if (ticket < ledger->cutoff)
		tpool_ledger_count_off(ledger, tpool_ledger_find(ledger, ticket));
}

#endif /* _TPOOL_LEDGER_H */
