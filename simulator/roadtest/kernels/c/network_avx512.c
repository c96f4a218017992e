/* network.h, for processors with AVX-512. */
#include "network_dispatch.h"

#if WIDEST >= 512
#define USE_AVX512
#include "network.h"

const NetworkKernels avx512_network = {encode, dense, lstm_gates};
#endif
