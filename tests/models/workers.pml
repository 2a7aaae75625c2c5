/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One shard's workers start, idle, wake and retire, while tasks are submitted,
 * the pool is resized and it is shut down. Each atomic step is one hold of the
 * shard's lock. A task may sleep until the next one has run.
 *
 * It holds if no task is lost or waits for ever while the pool has a worker to
 * spare, max_size bounds the threads, and a pool that is shut down empties.
 */

#define TASKS	4
#define SLOTS	3	/* one more than the largest max_size */

mtype = { UNUSED, STARTING, AWAKE, ASLEEP, RETIRED };

byte core_size, max_size;
bool threads_first, closing;

byte threads, assigned, promised, queued, looking;
byte live, starting, present;
bool spawn_work_queued;

mtype state[SLOTS] = UNUSED;
bool on_cpu[SLOTS];		/* the scheduler's view */
byte idle[SLOTS];		/* the oldest first */
byte nr_idle;

/* For the checks alone. */
byte accepted, started, completed, sleepers, peak_size;

#define MIN(a, b)	((a) < (b) -> a : b)
#define MAX(a, b)	((a) > (b) -> a : b)

/* policy.h, tpool_has_task(), tpool_lasting_size() and has_unborn() */
#define free_workers	(MAX(MIN(threads, max_size), assigned) - assigned)
#define backlog		(queued - MIN(queued, free_workers))
#define eager_size	(threads_first -> max_size : MAX(core_size, 1))
#define ready		(promised + queued)
#define has_task	(promised || (queued && threads <= max_size))
#define lasting_size	(closing -> 0 : (starting -> MAX(core_size, 1) : core_size))
#define has_unborn	(live + starting < threads)

/* tpool_rouse() */
inline rouse(roused, to_state)
{
	on_cpu[roused] = true;
	state[roused] = to_state
}

/* tpool_kick(), with one wake-up in flight at most */
inline kick()
{
	if
	:: !looking && nr_idle && ready ->
		looking++;
		nr_idle--;
		rouse(idle[nr_idle], AWAKE);
		idle[nr_idle] = 0
	:: else
	fi
}

/* tpool_start_workers() */
inline start_workers() { spawn_work_queued = spawn_work_queued || has_unborn }

/* tpool_give_up_unborn() */
#ifdef BROKEN_NEEDED_WORKER_GIVEN_UP
#define give_up_unborn(keep) threads = MIN(threads, MAX(keep, live))
#else
#define give_up_unborn(keep) threads = MIN(threads, MAX(MAX(keep, live), assigned + queued))
#endif

#ifdef BROKEN_RETIRES_BESIDE_A_TASK
#define may_retire (nr_idle && threads > lasting_size)
#else
#define may_retire (nr_idle && threads > assigned && threads > lasting_size && \
		    (threads > max_size || ready <= looking))
#endif

/* tpool_retire_due(). @expired says that the oldest idle worker's keepalive is over. */
inline retire_due(expired)
{
	do
	:: true ->
#ifndef BROKEN_NO_KICK_AFTER_SHRINKING
		if
		:: threads <= max_size -> kick()
		:: else
		fi;
#endif
		if
		:: may_retire && (threads > max_size || closing || expired) ->
			if
			:: threads == live ->
				live--;
				rouse(idle[0], RETIRED);
				idle[0] = idle[1];
				idle[1] = idle[2];
				idle[2] = 0;
				nr_idle--
			:: else
			fi;
			threads--
		:: else -> break
		fi
	od;
	skip
}

/* tpool_wind_down() */
inline wind_down()
{
	if
	:: closing && (!backlog || threads > max_size) -> give_up_unborn(0); retire_due(false)
	:: else
	fi
}

/* tpool_admit() and tpool_make_ready(), with an unbounded queue */
inline submit()
{
	accepted++;
	if
	:: (threads < core_size && !threads_first) ||
	   (free_workers <= queued && threads < eager_size) ->
		threads++;
		start_workers();
		promised++;
		assigned++
	:: else ->
		if
		:: free_workers && !queued -> promised++; assigned++
		:: else -> queued++
		fi
	fi;
	kick()
}

/* tpool_live() */
proctype worker(byte w)
{
	byte number;

end:	atomic {
		state[w] == STARTING ->
		/* tpool_report_start() */
		starting--;
		retire_due(false);
		if
		:: live < threads -> live++; looking++; state[w] = AWAKE; on_cpu[w] = true; goto look
		:: else -> goto stop
		fi;

		/* tpool_run_tasks() */
look:		if
		:: has_task ->
			if
			:: promised -> promised--
			:: else -> queued--; assigned++
			fi;
			looking--;
			started++;
			number = started;
#ifndef BROKEN_WAKE_UP_NOT_PASSED_ON
			kick();
#endif
			goto in_task
		:: else ->
			/* idle() */
			looking--;
			state[w] = ASLEEP;
			idle[nr_idle] = w;
			nr_idle++;
			if
			:: threads > lasting_size -> retire_due(false)
			:: else
			fi;
#ifndef BROKEN_SLEEPS_AFTER_UNLOCKING
			on_cpu[w] = state[w] != ASLEEP;
#endif
			goto in_schedule
		fi
	}

in_task:
	if
	:: atomic { number < TASKS && !sleepers -> sleepers++ }
end_held:	atomic { started > number -> sleepers-- }
	:: true
	fi;
	atomic { number = 0; looking++; assigned--; completed++; wind_down(); goto look }

in_schedule:
#ifdef BROKEN_SLEEPS_AFTER_UNLOCKING
	on_cpu[w] = false;
#endif
end_idle:
	atomic {
		on_cpu[w] ->
		if
		:: state[w] == AWAKE -> goto look
		:: else -> retire_due(false)
		fi
	}

stop:	skip;
	/* tpool_report_exit(), after worker_stop */
	atomic {
		present--;
		state[w] = UNUSED;
		on_cpu[w] = false;
#ifndef BROKEN_NO_START_AFTER_EXIT
		start_workers();
#endif
		wind_down()
	}
	goto end
}

/* tpool_spawn_work() and may_create() */
proctype spawner()
{
end:	do
	:: atomic {
		spawn_work_queued ->
		if
		:: threads_first ->
			give_up_unborn(MAX(MAX(core_size, lasting_size), live + starting))
		:: else
		fi;
		if
#ifdef BROKEN_LEAVER_NOT_COUNTED
		:: has_unborn ->
#else
		:: has_unborn && present < MAX(max_size, assigned) ->
#endif
			starting++;
			present++;
			assert(present <= peak_size);
			if
			:: state[0] == UNUSED -> state[0] = STARTING
			:: state[0] != UNUSED && state[1] == UNUSED -> state[1] = STARTING
			:: else -> state[2] = STARTING
			fi
		:: else -> spawn_work_queued = false; wind_down()
		fi
	   }
	od
}

/* tpool_keepalive_timer(). It need not ever fire, so nothing may depend on it. */
proctype keepalive()
{
	do
	:: atomic { may_retire -> retire_due(true) }
	:: break
	od
}

proctype submitter()
{
	do
	:: atomic { accepted < TASKS && !closing -> submit() }
	:: accepted == TASKS || closing -> break
	od
}

inline choose_sizes()
{
	select(max_size : 1 .. 2);
	select(core_size : 0 .. max_size);
	peak_size = MAX(peak_size, max_size)
}

proctype owner()
{
	/* tpool_apply_config(), with adjust() and tpool_staff() */
	atomic {
		choose_sizes();
		give_up_unborn(max_size);
#ifndef BROKEN_RESIZE_STARTS_NOBODY
		threads = MAX(threads, MIN(threads + backlog, eager_size));
#endif
		kick();
		start_workers()
	}
	atomic { retire_due(false) }

	/* begin_closing() */
	if
	:: closing = true; atomic { retire_due(false); wind_down() }
	:: true
	fi
}

init
{
	atomic {
		choose_sizes();
		if
		:: threads_first = true
		:: true
		fi;
		run worker(0);
		run worker(1);
		run worker(2);
		run spawner();
		run keepalive();
		run submitter();
		run owner()
	}
	timeout;
	assert(accepted == completed + sleepers + ready);
	assert(!ready || sleepers >= MIN(max_size, MAX(live, eager_size)));
	assert(!closing || sleepers || (!threads && !present))
}
