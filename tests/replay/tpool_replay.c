// SPDX-License-Identifier: GPL-2.0
/*
 * Replays a trace of Java's ThreadPoolExecutor on a real pool; README.md has the
 * format. Write the trace to debugfs tpool_replay/trace: the write fails at the
 * first line that is malformed or turns out differently, and the log says how.
 * tpool_replay/matched counts the steps that agreed.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/completion.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "tpool.h"

#define TASK_IDS	64
#define LINE_SIZE	1024
#define HOUR_MS		(3600 * MSEC_PER_SEC)

static unsigned int patience_ms = 60000;
module_param(patience_ms, uint, 0644);
MODULE_PARM_DESC(patience_ms, "How long a pool may take to reach the recorded state");

static struct dentry *directory;
static atomic_t matched;

struct job {
	struct tpool_task task;
	struct completion finish;
	struct replay *replay;
	unsigned int id;
};

/* One for each open file. Callbacks touch only the bitmaps, atomically. */
struct replay {
	struct tpool *pool;
	struct task_struct *submitter;
	struct job jobs[TASK_IDS];
	DECLARE_BITMAP(running, TASK_IDS);
	DECLARE_BITMAP(dropped, TASK_IDS);	/* in this step */
	DECLARE_BITMAP(inlined, TASK_IDS);	/* in this step */
	unsigned int line_number;
	size_t length;
	char line[LINE_SIZE];
	char result[16];
	char outcome[LINE_SIZE];
};

static const char * const policies[] = {
	[TPOOL_POLICY_ABORT] = "abort",
	[TPOOL_POLICY_DISCARD] = "discard",
	[TPOOL_POLICY_DISCARD_OLDEST] = "discard_oldest",
	[TPOOL_POLICY_CALLER_RUNS] = "caller_runs",
};

static void job_run(struct tpool_task *task)
{
	struct job *job = container_of(task, struct job, task);

	if (current == READ_ONCE(job->replay->submitter)) {
		set_bit(job->id, job->replay->inlined);
		return;
	}
	set_bit(job->id, job->replay->running);
	wait_for_completion(&job->finish);
}

static void job_drop(struct tpool_task *task, enum tpool_drop_reason why)
{
	struct job *job = container_of(task, struct job, task);

	set_bit(job->id, job->replay->dropped);
}

static void end_scenario(struct replay *r)
{
	unsigned int id;

	if (!r->pool)
		return;
	for (id = 0; id < TASK_IDS; id++)
		complete_all(&r->jobs[id].finish);
	tpool_destroy(r->pool);
	r->pool = NULL;
}

static int parse_policy(const char *name, struct tpool_config *config)
{
	int policy = match_string(policies, ARRAY_SIZE(policies), name);

	if (policy < 0)
		return -EINVAL;
	config->policy = policy;
	return 0;
}

static int begin_scenario(struct replay *r, const char *line)
{
	struct tpool_config config = { .keepalive_ms = HOUR_MS };
	char name[48], capacity[16], policy[16];
	struct tpool *pool;
	unsigned int id;

	end_scenario(r);
	if (sscanf(line, "scenario %47s core=%u max=%u capacity=%15s policy=%15s",
		   name, &config.core_size, &config.max_size, capacity, policy) != 5 ||
	    parse_policy(policy, &config))
		return -EINVAL;
	if (!strcmp(capacity, "unbounded"))
		config.queue_capacity = TPOOL_QUEUE_UNBOUNDED;
	else if (kstrtouint(capacity, 10, &config.queue_capacity))
		return -EINVAL;

	pool = tpool_create(&config, "replay-%s", name);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	r->pool = pool;
	bitmap_zero(r->running, TASK_IDS);
	for (id = 0; id < TASK_IDS; id++) {
		r->jobs[id].replay = r;
		r->jobs[id].id = id;
		init_completion(&r->jobs[id].finish);
		tpool_task_init(&r->jobs[id].task, job_run, job_drop);
	}
	return 0;
}

/* A pool announces none of the states that a trace records, so these are polled. */
static bool wait_a_little(unsigned long deadline)
{
	usleep_range(300, 500);
	return time_before(jiffies, deadline);
}

static int expire(struct replay *r, struct tpool_config *config)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(patience_ms);
	unsigned int keep = config->allow_core_timeout ? 0 : config->core_size;
	struct tpool_stats stats;
	int err;

	config->keepalive_ms = 1;
	err = tpool_reconfigure(r->pool, config);
	if (err)
		return err;

	/* Time for a worker that ought to stay to leave by mistake. */
	schedule_timeout_uninterruptible(msecs_to_jiffies(config->keepalive_ms) + 2);
	do {
		tpool_get_stats(r->pool, &stats);
	} while (stats.threads > max(keep, stats.active) && wait_a_little(deadline));

	config->keepalive_ms = HOUR_MS;
	return tpool_reconfigure(r->pool, config);
}

static const char *word_for(int err)
{
	switch (err) {
	case 0:
		return "ok";
	case -EAGAIN:
		return "full";
	case -ESHUTDOWN:
		return "shutdown";
	case -EINVAL:
		return "invalid";
	default:
		return "error";
	}
}

/* These return the step's result, or NULL if there is no such step. */
static const char *pool_step(struct replay *r, const char *verb)
{
	struct tpool_config config;

	if (!strcmp(verb, "expire")) {
		tpool_get_config(r->pool, &config);
		return word_for(expire(r, &config));
	}
	if (!strcmp(verb, "prestart")) {
		snprintf(r->result, sizeof(r->result), "%d", tpool_prestart(r->pool));
		return r->result;
	}
	if (!strcmp(verb, "shutdown"))
		tpool_shutdown(r->pool);
	else if (!strcmp(verb, "shutdown_now"))
		tpool_shutdown_now(r->pool);
	else
		return NULL;
	return "ok";
}

static const char *setting_step(struct replay *r, const char *verb, const char *value)
{
	struct tpool_config config;
	int err = -EINVAL;

	tpool_get_config(r->pool, &config);
	if (!strcmp(verb, "core"))
		err = kstrtouint(value, 10, &config.core_size);
	else if (!strcmp(verb, "max"))
		err = kstrtouint(value, 10, &config.max_size);
	else if (!strcmp(verb, "core_timeout"))
		err = kstrtobool(value, &config.allow_core_timeout);
	else if (!strcmp(verb, "policy"))
		err = parse_policy(value, &config);
	return err ? NULL : word_for(tpool_reconfigure(r->pool, &config));
}

static const char *task_step(struct replay *r, const char *verb, const char *value)
{
	struct job *job;
	unsigned int id;

	if (kstrtouint(value, 10, &id) || !id || id >= TASK_IDS)
		return NULL;
	job = &r->jobs[id];

	if (!strcmp(verb, "submit")) {
		WRITE_ONCE(r->submitter, current);
		return word_for(tpool_submit(r->pool, &job->task));
	}
	if (!strcmp(verb, "cancel"))
		return tpool_cancel(r->pool, &job->task) ? "yes" : "no";
	if (!strcmp(verb, "finish") && test_and_clear_bit(id, r->running)) {
		complete(&job->finish);
		return "ok";
	}
	return NULL;
}

static void append_ids(struct replay *r, const char *label, const unsigned long *ids)
{
	const char *separator = "";
	unsigned int id;
	char text[8];

	strlcat(r->outcome, label, LINE_SIZE);
	for (id = 0; id < TASK_IDS; id++) {
		if (!test_bit(id, ids))
			continue;
		snprintf(text, sizeof(text), "%s%u", separator, id);
		strlcat(r->outcome, text, LINE_SIZE);
		separator = ",";
	}
	if (!*separator)
		strlcat(r->outcome, "-", LINE_SIZE);
}

/* Describes the pool in @r->outcome, and tells whether it is at rest. */
static bool observe(struct replay *r, const char *result)
{
	struct tpool_stats stats;
	unsigned int id, held = 0;

	tpool_get_stats(r->pool, &stats);
	for (id = 0; id < TASK_IDS; id++)
		held += test_bit(id, r->running);
	snprintf(r->outcome, LINE_SIZE, "%s threads=%u queued=%u completed=%llu",
		 result, stats.threads, stats.queued, stats.completed);
	append_ids(r, " running=", r->running);
	append_ids(r, " dropped=", r->dropped);
	append_ids(r, " inline=", r->inlined);
	return stats.active == held && (!stats.queued || stats.threads == held);
}

static int replay_step(struct replay *r, char *line)
{
	char *value = strim(strsep(&line, "|"));
	const char *verb = strsep(&value, " ");
	const char *result, *recorded;
	unsigned long deadline;

	if (!r->pool || !line)
		return -EINVAL;
	recorded = strim(line);

	bitmap_zero(r->dropped, TASK_IDS);
	bitmap_zero(r->inlined, TASK_IDS);
	if (value)
		result = task_step(r, verb, value) ?: setting_step(r, verb, value);
	else
		result = pool_step(r, verb);
	if (!result)
		return -EINVAL;

	deadline = jiffies + msecs_to_jiffies(patience_ms);
	do {
		if (observe(r, result) && !strcmp(r->outcome, recorded)) {
			atomic_inc(&matched);
			return 0;
		}
	} while (wait_a_little(deadline));

	pr_err("line %u differs: %s %s\n", r->line_number, verb, value ?: "");
	pr_err("  recorded: %s\n", recorded);
	pr_err("  replayed: %s\n", r->outcome);
	return -EPROTO;
}

static int replay_line(struct replay *r)
{
	char *line;
	int err;

	r->line[r->length] = '\0';
	r->length = 0;
	r->line_number++;
	line = strim(r->line);
	if (!*line || *line == '#')
		return 0;

	err = str_has_prefix(line, "scenario") ? begin_scenario(r, line) : replay_step(r, line);
	if (err == -EINVAL)
		pr_err("line %u is not a scenario or a step that is possible here\n",
		       r->line_number);
	return err;
}

static ssize_t trace_write(struct file *file, const char __user *text, size_t size, loff_t *pos)
{
	struct replay *r = file->private_data;
	size_t i;
	int err;
	char c;

	for (i = 0; i < size; i++) {
		if (get_user(c, text + i))
			return -EFAULT;
		if (c == '\n') {
			err = replay_line(r);
			if (err)
				return err;
		} else if (r->length < LINE_SIZE - 1) {
			/* Only a comment can be longer. */
			r->line[r->length++] = c;
		}
	}
	return size;
}

static int trace_open(struct inode *inode, struct file *file)
{
	struct replay *r = kzalloc(sizeof(*r), GFP_KERNEL);

	if (!r)
		return -ENOMEM;
	file->private_data = r;
	return nonseekable_open(inode, file);
}

static int trace_release(struct inode *inode, struct file *file)
{
	end_scenario(file->private_data);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations trace_fops = {
	.owner = THIS_MODULE,
	.open = trace_open,
	.write = trace_write,
	.release = trace_release,
};

static int __init replay_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("trace", 0200, directory, NULL, &trace_fops);
	debugfs_create_atomic_t("matched", 0400, directory, &matched);
	return 0;
}
module_init(replay_init);

static void __exit replay_exit(void)
{
	debugfs_remove(directory);
}
module_exit(replay_exit);

MODULE_DESCRIPTION("Replays ThreadPoolExecutor traces on tpool");
MODULE_LICENSE("GPL");
