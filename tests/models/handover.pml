/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One task on a pool of two shards. It is submitted to each, also during its run
 * on the other, and is stolen, while a caller cancels or flushes it. Each shard's one
 * worker may start in some other task, which on shard 0 never returns.
 *
 * It holds if the task never runs twice at once, each acceptance has one ending,
 * no wait ends early or never, and nothing is touched without its lock.
 * Memory is sequentially consistent here, so barriers are not checked.
 */

#define NONE	2
#define FREE	255

byte pool_lock = FREE;
byte lock[2] = FREE;		/* each names its holder */
bool occupied[2];		/* its worker is in some other task */
byte ties[2];
bool observed;
bool in_idle[2], in_backlogged[2];

/* The task: its claim, and where it waits. */
byte tag = NONE;
bool owned;
bool queued[2];
byte ticket;

/* Each worker's call. */
byte table[2] = NONE;		/* the shard that has it in its table */
bool moved[2];
bool has_next[2];
byte call_ticket[2];

/* The one struct tpool_task_wait. */
bool waiting, cancelling;
byte cutoff;

/* For the checks alone. */
byte accepted, ended, running;
bool has_ended[3];

#define other(s)	(1 - (s))
#define holds(s)	(lock[s] == _pid)
#define widened		(pool_lock == _pid)
#define backlog(s)	(queued[s] && occupied[s])
#define has_call(s)	(table[s] != NONE)
#define nothing_to_do(s) (!queued[s] && !has_call(s) && !occupied[s])
#define must_wait	((owned && ticket < cutoff) || \
			 (has_call(0) && call_ticket[0] < cutoff) || \
			 (has_call(1) && call_ticket[1] < cutoff))

inline take(which) { atomic { which == FREE -> which = _pid } }

/* tpool_add_pool_lock() */
inline widen(narrow)
{
	if
	:: widened
	:: atomic { pool_lock == FREE -> pool_lock = _pid }
#ifdef BROKEN_LOCK_ORDER
	:: pool_lock != FREE && !widened -> take(pool_lock)
#else
	:: pool_lock != FREE && !widened -> lock[narrow] = FREE; take(pool_lock); take(lock[narrow])
#endif
	fi
}

/* tpool_lock_irq() */
inline lock_shard(locked)
{
	take(lock[locked]);
	if
	:: ties[locked] || observed -> widen(locked)
	:: else
	fi
}

/* tpool_reach(), which is always for the sibling here */
inline reach(sibling) { assert(widened); take(lock[sibling]) }

/* tpool_advertise(): joining a set and reading the other are separate steps. */
inline advertise(advertiser)
{
#ifdef BROKEN_LOOK_BEFORE_JOINING
	wanted = (nothing_to_do(advertiser) && in_backlogged[other(advertiser)]) || (backlog(advertiser) && in_idle[other(advertiser)]);
#endif
	atomic {
		in_idle[advertiser] = in_idle[advertiser] || nothing_to_do(advertiser);
		in_backlogged[advertiser] = in_backlogged[advertiser] || backlog(advertiser)
	}
#ifndef BROKEN_LOOK_BEFORE_JOINING
	wanted = (nothing_to_do(advertiser) && in_backlogged[other(advertiser)]) || (backlog(advertiser) && in_idle[other(advertiser)])
#endif
}

/* __tpool_unreach() */
inline unreach(reached) { advertise(reached); lock[reached] = FREE }

/* match() and tpool_transfer() */
inline match(matcher, giver, taker)
{
	reach(other(matcher));
	atomic {
		if
		:: backlog(giver) && nothing_to_do(taker) ->
			queued[giver] = false;
			tag = taker;
			queued[taker] = true
		:: else
		fi;
		in_backlogged[giver] = backlog(giver);
		in_idle[taker] = nothing_to_do(taker)
	}
	unreach(other(matcher))
}

/* tpool_unlock_irq(), with seek_work() and share() */
inline unlock_shard(held)
{
	advertise(held);
	if
	:: wanted -> widen(held)
	:: else
	fi;
	do
	:: widened && in_backlogged[0] && in_idle[1] -> match(held, 0, 1)
	:: widened && in_backlogged[1] && in_idle[0] -> match(held, 1, 0)
	:: else -> break
	od;
	atomic {
		if
		:: widened -> pool_lock = FREE
		:: else
		fi;
		lock[held] = FREE;
		wanted = false
	}
}

/* tpool_end_acceptance() and __tpool_wake_task_waits() */
inline end_acceptance(which)
{
	assert(!has_ended[which]);
	has_ended[which] = true;
	ended++;
	assert(!waiting || widened);
	waiting = waiting && must_wait
}

/* tpool_move_run() */
inline move_run(w, from, to)
{
	if
	:: table[w] == from ->
#ifndef BROKEN_NO_TIE
		ties[from] = ties[from] + !moved[w];
#endif
		moved[w] = true;
		table[w] = to
	:: else
	fi
}

/* submit_any_locked(), tpool_examine(), fetch_run(), tpool_take() and tpool_enter() */
proctype submitter(byte s)
{
	bool wanted;
	byte seen;

	lock_shard(s);
	do
	:: atomic { owned || (waiting && cancelling) -> break }
	:: atomic { !owned && !(waiting && cancelling) -> seen = tag }
#ifndef BROKEN_RUN_STAYS_BEHIND
		if
		:: seen == other(s) && !widened -> widen(s); goto again
		:: seen == other(s) && widened ->
			reach(other(s));
			atomic {
				if
				:: tag == seen && !owned ->
					tag = s;
					seen = s;
					move_run(0, other(s), s);
					move_run(1, other(s), s)
				:: else -> seen = FREE
				fi
			}
			unreach(other(s))
		:: else
		fi;
#endif
		atomic {
			if
			:: tag == seen && !owned ->
				tag = s;
				owned = true;
				ticket = accepted;
				accepted++;
				if
				:: table[0] == s -> has_next[0] = true
				:: table[1] == s -> has_next[1] = true
				:: else -> queued[s] = true
				fi;
				break
			:: else
			fi
		}
again:		skip
	od;
	unlock_shard(s)
}

/* unlist() */
inline unlist(w)
{
	atomic {
		assert(holds(table[w]));
		queued[table[w]] = queued[table[w]] || has_next[w];
		has_next[w] = false;
		table[w] = NONE
	}
}

/* run_on_worker() and tpool_end_call(). The model "workers" has the waking. */
proctype worker(byte s)
{
	bool wanted;

end:	queued[s] || occupied[s] ->
	lock_shard(s);
	occupied[s] = false;
	do
	:: queued[s] ->
		atomic {
			assert(owned && tag == s);
			queued[s] = false;
			table[s] = s;
			call_ticket[s] = ticket;
			owned = false
		}
		unlock_shard(s);
		atomic { running++; assert(running == 1) }
		running--;
		lock_shard(s);
		if
		:: table[s] != s -> reach(other(s)); unlist(s); unreach(other(s))
		:: else -> unlist(s)
		fi;
		atomic {
#ifndef BROKEN_NO_TIE
			ties[s] = ties[s] - moved[s];
#endif
			moved[s] = false;
			end_acceptance(call_ticket[s])
		}
	:: else -> break
	od;
	if
	:: !widened && in_backlogged[other(s)] ->
		/* wait_to_steal(), which unlocks without advertising */
		lock[s] = FREE;
		lock_shard(s)
	:: true
	fi;
	unlock_shard(s);
	goto end
}

/* cancel() */
inline cancel(owner)
{
	atomic {
		assert(owned && tag == owner && holds(owner));
		queued[owner] = false;
		has_next[0] = false;
		has_next[1] = false;
		owned = false;
		end_acceptance(ticket)
	}
}

/* tpool_cancel() */
proctype canceller()
{
	bool wanted, again;
	byte s;

	do
	:: atomic { owned -> s = tag }
		lock_shard(s);
#ifndef BROKEN_NO_SECOND_LOOK
		again = !owned || tag != s;
#endif
		if
		:: !again -> cancel(s)
		:: else
		fi;
		unlock_shard(s);
		if
		:: !again -> break
		:: else
		fi
	:: !owned -> break
	od
}

/* tpool_observe() and tell_shards(), from shard @here */
inline observe(here, value)
{
#ifdef BROKEN_SIBLING_NOT_TOLD
	observed = value
#else
	reach(other(here)); observed = value; unreach(other(here))
#endif
}

/* tpool_cancel_sync() or tpool_flush_task() */
proctype waiter(bool cancels)
{
	bool wanted;
	byte s, before;

	before = accepted;
	lock_shard(0);
	widen(0);
	observe(0, true);
	if
	:: cancels && owned && tag == 1 ->
		/* tpool_switch() */
		unreach(0);
		take(lock[1]);
		s = 1;
		cancel(1)
	:: cancels && owned && tag == 0 -> cancel(0)
	:: else
	fi;
	atomic {
		cancelling = cancels;
		cutoff = (cancels -> FREE : accepted);
#ifdef BROKEN_RUN_NOT_AWAITED
		waiting = owned && ticket < cutoff
#else
		waiting = must_wait
#endif
	}
	if
	:: waiting ->
		/* tpool_sleep() */
		unlock_shard(s);
		!waiting;
		lock_shard(s)
	:: else
	fi;
	assert((before < 1 || has_ended[0]) && (before < 2 || has_ended[1]));
	observe(s, false);
	unlock_shard(s)
}

init
{
	atomic {
		if
		:: occupied[0] = true
		:: run worker(0)
		fi;
		if
		:: occupied[1] = true
		:: true
		fi;
		in_idle[0] = !occupied[0];
		in_idle[1] = !occupied[1];
		run worker(1);
		run submitter(0);
		run submitter(1);
		if
		:: run canceller()
		:: run waiter(true)
		:: run waiter(false)
		fi
	}
	timeout;
	assert(ended == accepted && !owned && !ties[0] && !ties[1])
}
