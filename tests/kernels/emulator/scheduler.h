// What a kernel's build and the scheduler know of each other.
#pragma once

struct uint3 { unsigned x, y, z; };

#pragma GCC visibility push(default)
namespace emulator {

struct Position { uint3 thread, block, block_size, grid_size; int lane; };
struct Votes { int yes, threads; };
struct Lanes { unsigned present; unsigned long long values[32]; };

extern Position position;
extern char dynamic_shared[];

// Waits for every thread of the block that has not returned.
Votes block_barrier(bool vote, int line);

// Waits for the lanes in `mask`. A lane that is absent gives poison.
const Lanes& warp_exchange(unsigned mask, unsigned long long value);

// Sums of floats depend on the order of the threads.
void note_float_atomic();

}  // namespace emulator
#pragma GCC visibility pop
