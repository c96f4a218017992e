/* network.h, for processors with AVX2 and FMA. */
#include "network_dispatch.h"

#if WIDEST >= 256
#define USE_AVX2
#include "network.h"

const NetworkKernels avx2_network = {encode, dense, lstm_gates};
#endif
