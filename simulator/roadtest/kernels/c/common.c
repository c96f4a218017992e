#include "common.h"

/* Set by setup.py, so that binding.py can refuse a library that is older than its sources. */
#ifndef SOURCE_DIGEST
#define SOURCE_DIGEST 0
#endif
const int64_t source_digest = SOURCE_DIGEST;
