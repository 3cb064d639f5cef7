"""Speed and memory against peers: ``python -m tests.benchmarks --help``."""
