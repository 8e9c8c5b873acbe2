"""The CUDA C++ sources, which CuPy compiles on first use."""
