"""The kernels in C. Each file has a twin of the same name in ../numba."""
