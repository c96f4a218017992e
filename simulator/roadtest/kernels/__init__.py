"""The hot loops, written twice (numba/ and c/) behind one interface.

The modules beside this file declare the kernels and the records that they share. Calling a declared
kernel runs it on the backend in use. Kernels allocate nothing and release the GIL.
"""

from roadtest.kernels.backend import Backend, backend_name, use_backend, using_backend

__all__ = ["Backend", "backend_name", "use_backend", "using_backend"]
