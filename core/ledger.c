// SPDX-License-Identifier: GPL-2.0
/* Each task is counted at one mark only, so that its cost does not grow with the flushers. */

#include "core/ledger.h"

static struct tpool_mark *to_mark(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct tpool_mark, node);
}

static bool is_earlier(struct rb_node *a, const struct rb_node *b)
{
	return to_mark(a)->cutoff < to_mark(b)->cutoff;
}

static int compare_ticket(const void *ticket, const struct rb_node *node)
{
	return *(const u64 *)ticket >= to_mark(node)->cutoff;
}

static struct tpool_mark *last_mark(struct tpool_ledger *ledger)
{
	return to_mark(rb_last(&ledger->marks.rb_root));
}

/* @outstanding tasks, at least one, have not ended. Their tickets are below @cutoff. */
void tpool_ledger_add(struct tpool_ledger *ledger, struct tpool_flusher *flusher, u64 cutoff,
		      unsigned int outstanding)
{
	struct tpool_mark *mark = &flusher->mark;

	mark->remaining = outstanding - ledger->covered;
	if (mark->remaining) {
		mark->cutoff = cutoff;
		INIT_LIST_HEAD(&mark->flushers);
		rb_add_cached(&mark->node, &ledger->marks, is_earlier);
		ledger->cutoff = cutoff;
		ledger->covered = outstanding;
	}
	tpool_waiter_add(&flusher->waiter, &last_mark(ledger)->flushers);
}

/* The earliest mark has one more task to wait for. */
void tpool_ledger_extend_first(struct tpool_ledger *ledger)
{
	to_mark(rb_first_cached(&ledger->marks))->remaining++;
	ledger->covered++;
}

static void erase(struct tpool_ledger *ledger, struct tpool_mark *mark)
{
	rb_erase_cached(&mark->node, &ledger->marks);
	mark = last_mark(ledger);
	ledger->cutoff = mark ? mark->cutoff : 0;
}

/* The mark that counts @ticket, which is below the ledger's cutoff. */
struct tpool_mark *tpool_ledger_find(struct tpool_ledger *ledger, u64 ticket)
{
	return to_mark(rb_find_first(&ticket, &ledger->marks.rb_root, compare_ticket));
}

/* The tasks of @mark have all ended. */
void tpool_ledger_close(struct tpool_ledger *ledger, struct tpool_mark *mark)
{
	struct tpool_mark *previous = to_mark(rb_prev(&mark->node));

	erase(ledger, mark);
	if (previous)
		list_splice_tail(&mark->flushers, &previous->flushers);
	else
		tpool_wake_all(&mark->flushers, 0);
}

/* For a flusher whose wait has failed. Others may still need its mark. */
void tpool_ledger_abandon(struct tpool_ledger *ledger, struct tpool_flusher *flusher)
{
	struct tpool_mark *mark = &flusher->mark, *heir;

	if (!mark->remaining)
		return;

	if (!list_empty(&mark->flushers)) {
		heir = &list_first_entry(&mark->flushers, struct tpool_flusher, waiter.link)->mark;
		heir->cutoff = mark->cutoff;
		heir->remaining = mark->remaining;
		list_replace(&mark->flushers, &heir->flushers);
		rb_replace_node_cached(&mark->node, &heir->node, &ledger->marks);
		return;
	}
	heir = to_mark(rb_next(&mark->node));
	if (heir)
		heir->remaining += mark->remaining;
	else
		ledger->covered -= mark->remaining;
	erase(ledger, mark);
}
