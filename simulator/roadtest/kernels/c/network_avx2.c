/* network.h, for processors with AVX2 and FMA. */
#include "network_dispatch.h"

#ifdef HAVE_AVX2
#define USE_AVX2
#include "network.h"

const NetworkKernels avx2_network = {encode, dense, lstm_gates};
#endif
