"""Hot loops for the CPU: NumPy arrays, compiled by Numba."""
