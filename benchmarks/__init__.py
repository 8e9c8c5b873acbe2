"""Speed and memory, beside the peers. Run a module from the checkout: python -m benchmarks.suite"""
