/* SPDX-License-Identifier: GPL-2.0 */
/* Part of the stand-in for KUnit: what is undone when a case ends, newest first. */
#ifndef _TPOOL_STANDIN_RESOURCES_H
#define _TPOOL_STANDIN_RESOURCES_H

struct standin_action {
	struct llist_node node;
	void (*undo)(void *data);
	void *data;
};

#define KUNIT_DEFINE_ACTION_WRAPPER(wrapper, function, type)	\
	static void wrapper(void *data)				\
	{							\
		(function)((type)data);				\
	}

static inline int kunit_add_action_or_reset(struct kunit *test, void (*undo)(void *data),
					    void *data)
{
	struct standin_action *action = kmalloc(sizeof(*action), GFP_KERNEL);

	if (!action) {
		undo(data);
		return -ENOMEM;
	}
	action->undo = undo;
	action->data = data;
	llist_add(&action->node, &test->actions);
	return 0;
}

static inline void standin_free(void *memory)
{
	kfree(memory);
}

static inline void *kunit_kzalloc(struct kunit *test, size_t size, gfp_t flags)
{
	void *memory = kzalloc(size, flags);

	return kunit_add_action_or_reset(test, standin_free, memory) ? NULL : memory;
}

static inline void standin_undo_all(struct kunit *test)
{
	struct standin_action *action, *next;

	llist_for_each_entry_safe(action, next, llist_del_all(&test->actions), node) {
		action->undo(action->data);
		kfree(action);
	}
}

#endif /* _TPOOL_STANDIN_RESOURCES_H */
