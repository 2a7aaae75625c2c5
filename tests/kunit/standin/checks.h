/* SPDX-License-Identifier: GPL-2.0 */
/* Part of the stand-in for KUnit: expectations, and assertions, which also end the case. */
#ifndef _TPOOL_STANDIN_CHECKS_H
#define _TPOOL_STANDIN_CHECKS_H

static inline __printf(5, 6) void standin_fail(struct kunit *test, bool fatal, const char *file,
					       int line, const char *fmt, ...)
{
	va_list args;
	struct va_format message = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	pr_err("    # %s: FAILED at %s:%d: %pV\n", test->name, kbasename(file), line, &message);
	va_end(args);
	WRITE_ONCE(test->failed, true);
	if (fatal)
		standin_abort(test);
}

#define standin_check(test, fatal, holds, ...)						\
	((holds) ? (void)0 : standin_fail(test, fatal, __FILE__, __LINE__, __VA_ARGS__))

#define standin_true(test, fatal, holds, fmt, ...)					\
	standin_check(test, fatal, holds, "not so; " fmt, ##__VA_ARGS__)

#define standin_EQ(a, b)	((a) == (b))
#define standin_NE(a, b)	((a) != (b))
#define standin_LT(a, b)	((a) < (b))
#define standin_LE(a, b)	((a) <= (b))
#define standin_GT(a, b)	((a) > (b))
#define standin_GE(a, b)	((a) >= (b))

#define standin_compare(test, fatal, relation, a, b, fmt, ...) ({			\
	const typeof(a) __a = (a);							\
	const typeof(b) __b = (b);							\
											\
	standin_check(test, fatal, standin_##relation(__a, __b),			\
		      "%ld is not " #relation " %ld; " fmt, (long)__a, (long)__b,	\
		      ##__VA_ARGS__);							\
})

#define standin_same_text(test, fatal, a, b, fmt, ...) ({				\
	const char *__a = (a), *__b = (b);						\
											\
	standin_check(test, fatal, !strcmp(__a, __b), "'%s' is not '%s'; " fmt,		\
		      __a, __b, ##__VA_ARGS__);						\
})

#define KUNIT_FAIL(test, ...) standin_check(test, false, false, __VA_ARGS__)

#define KUNIT_EXPECT_EQ(test, a, b)		standin_compare(test, false, EQ, a, b, "")
#define KUNIT_EXPECT_EQ_MSG(test, ...)		standin_compare(test, false, EQ, __VA_ARGS__)
#define KUNIT_EXPECT_NE(test, a, b)		standin_compare(test, false, NE, a, b, "")
#define KUNIT_EXPECT_NE_MSG(test, ...)		standin_compare(test, false, NE, __VA_ARGS__)
#define KUNIT_EXPECT_LT(test, a, b)		standin_compare(test, false, LT, a, b, "")
#define KUNIT_EXPECT_LT_MSG(test, ...)		standin_compare(test, false, LT, __VA_ARGS__)
#define KUNIT_EXPECT_LE(test, a, b)		standin_compare(test, false, LE, a, b, "")
#define KUNIT_EXPECT_LE_MSG(test, ...)		standin_compare(test, false, LE, __VA_ARGS__)
#define KUNIT_EXPECT_GT(test, a, b)		standin_compare(test, false, GT, a, b, "")
#define KUNIT_EXPECT_GT_MSG(test, ...)		standin_compare(test, false, GT, __VA_ARGS__)
#define KUNIT_EXPECT_GE(test, a, b)		standin_compare(test, false, GE, a, b, "")
#define KUNIT_EXPECT_GE_MSG(test, ...)		standin_compare(test, false, GE, __VA_ARGS__)
#define KUNIT_EXPECT_PTR_EQ(test, a, b)		standin_compare(test, false, EQ, a, b, "")
#define KUNIT_EXPECT_PTR_EQ_MSG(test, ...)	standin_compare(test, false, EQ, __VA_ARGS__)
#define KUNIT_EXPECT_PTR_NE(test, a, b)		standin_compare(test, false, NE, a, b, "")
#define KUNIT_EXPECT_PTR_NE_MSG(test, ...)	standin_compare(test, false, NE, __VA_ARGS__)
#define KUNIT_EXPECT_STREQ(test, a, b)		standin_same_text(test, false, a, b, "")
#define KUNIT_EXPECT_STREQ_MSG(test, ...)	standin_same_text(test, false, __VA_ARGS__)
#define KUNIT_EXPECT_TRUE(test, a)		standin_true(test, false, a, "")
#define KUNIT_EXPECT_TRUE_MSG(test, ...)	standin_true(test, false, __VA_ARGS__)
#define KUNIT_EXPECT_FALSE(test, a)		KUNIT_EXPECT_TRUE(test, !(a))
#define KUNIT_EXPECT_FALSE_MSG(test, a, ...)	KUNIT_EXPECT_TRUE_MSG(test, !(a), __VA_ARGS__)
#define KUNIT_EXPECT_NULL(test, a)		KUNIT_EXPECT_TRUE(test, !(a))
#define KUNIT_EXPECT_NOT_NULL(test, a)		KUNIT_EXPECT_TRUE(test, !!(a))
#define KUNIT_EXPECT_NOT_ERR_OR_NULL(test, a)	KUNIT_EXPECT_FALSE(test, IS_ERR_OR_NULL(a))
#define KUNIT_EXPECT_MEMEQ(test, a, b, size)	KUNIT_EXPECT_EQ(test, memcmp(a, b, size), 0)

#define KUNIT_ASSERT_EQ(test, a, b)		standin_compare(test, true, EQ, a, b, "")
#define KUNIT_ASSERT_EQ_MSG(test, ...)		standin_compare(test, true, EQ, __VA_ARGS__)
#define KUNIT_ASSERT_NE(test, a, b)		standin_compare(test, true, NE, a, b, "")
#define KUNIT_ASSERT_NE_MSG(test, ...)		standin_compare(test, true, NE, __VA_ARGS__)
#define KUNIT_ASSERT_LT(test, a, b)		standin_compare(test, true, LT, a, b, "")
#define KUNIT_ASSERT_LT_MSG(test, ...)		standin_compare(test, true, LT, __VA_ARGS__)
#define KUNIT_ASSERT_LE(test, a, b)		standin_compare(test, true, LE, a, b, "")
#define KUNIT_ASSERT_LE_MSG(test, ...)		standin_compare(test, true, LE, __VA_ARGS__)
#define KUNIT_ASSERT_GT(test, a, b)		standin_compare(test, true, GT, a, b, "")
#define KUNIT_ASSERT_GT_MSG(test, ...)		standin_compare(test, true, GT, __VA_ARGS__)
#define KUNIT_ASSERT_GE(test, a, b)		standin_compare(test, true, GE, a, b, "")
#define KUNIT_ASSERT_GE_MSG(test, ...)		standin_compare(test, true, GE, __VA_ARGS__)
#define KUNIT_ASSERT_PTR_EQ(test, a, b)		standin_compare(test, true, EQ, a, b, "")
#define KUNIT_ASSERT_PTR_EQ_MSG(test, ...)	standin_compare(test, true, EQ, __VA_ARGS__)
#define KUNIT_ASSERT_PTR_NE(test, a, b)		standin_compare(test, true, NE, a, b, "")
#define KUNIT_ASSERT_PTR_NE_MSG(test, ...)	standin_compare(test, true, NE, __VA_ARGS__)
#define KUNIT_ASSERT_STREQ(test, a, b)		standin_same_text(test, true, a, b, "")
#define KUNIT_ASSERT_STREQ_MSG(test, ...)	standin_same_text(test, true, __VA_ARGS__)
#define KUNIT_ASSERT_TRUE(test, a)		standin_true(test, true, a, "")
#define KUNIT_ASSERT_TRUE_MSG(test, ...)	standin_true(test, true, __VA_ARGS__)
#define KUNIT_ASSERT_FALSE(test, a)		KUNIT_ASSERT_TRUE(test, !(a))
#define KUNIT_ASSERT_FALSE_MSG(test, a, ...)	KUNIT_ASSERT_TRUE_MSG(test, !(a), __VA_ARGS__)
#define KUNIT_ASSERT_NULL(test, a)		KUNIT_ASSERT_TRUE(test, !(a))
#define KUNIT_ASSERT_NOT_NULL(test, a)		KUNIT_ASSERT_TRUE(test, !!(a))
#define KUNIT_ASSERT_NOT_ERR_OR_NULL(test, a)	KUNIT_ASSERT_FALSE(test, IS_ERR_OR_NULL(a))
#define KUNIT_ASSERT_MEMEQ(test, a, b, size)	KUNIT_ASSERT_EQ(test, memcmp(a, b, size), 0)

#endif /* _TPOOL_STANDIN_CHECKS_H */
