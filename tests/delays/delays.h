/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Put ahead of each of the module's files by "make torture DELAYS=y", and by no
 * other build. It offers a delay after each unlock and each lock-free step.
 */
#ifndef _TPOOL_DELAYS_H
#define _TPOOL_DELAYS_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>

void tpool_delay_at(unsigned int line);

#define DELAY_AFTER(step) ({ step; tpool_delay_at(__LINE__); })

#define DELAY_AFTER_RESULT(step) ({	\
	__auto_type __result = (step);	\
					\
	tpool_delay_at(__LINE__);	\
	__result;			\
})

#undef raw_spin_unlock
#undef raw_spin_unlock_irq
#undef raw_spin_unlock_irqrestore
#define raw_spin_unlock(lock)		DELAY_AFTER(_raw_spin_unlock(lock))
#define raw_spin_unlock_irq(lock)	DELAY_AFTER(_raw_spin_unlock_irq(lock))
#define raw_spin_unlock_irqrestore(...)	DELAY_AFTER(_raw_spin_unlock_irqrestore(__VA_ARGS__))

#define atomic_andnot(...)		DELAY_AFTER(atomic_andnot(__VA_ARGS__))
#define atomic_xor(...)			DELAY_AFTER(atomic_xor(__VA_ARGS__))
#define set_bit(...)			DELAY_AFTER(set_bit(__VA_ARGS__))
#define complete(...)			DELAY_AFTER(complete(__VA_ARGS__))
#define atomic_read(...)		DELAY_AFTER_RESULT(atomic_read(__VA_ARGS__))
#define atomic_read_acquire(...)	DELAY_AFTER_RESULT(atomic_read_acquire(__VA_ARGS__))
#define atomic_inc_return(...)		DELAY_AFTER_RESULT(atomic_inc_return(__VA_ARGS__))
#define atomic_cmpxchg(...)		DELAY_AFTER_RESULT(atomic_cmpxchg(__VA_ARGS__))
#define wake_up_process(...)		DELAY_AFTER_RESULT(wake_up_process(__VA_ARGS__))

#endif /* _TPOOL_DELAYS_H */
