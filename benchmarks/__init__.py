"""Speed and memory beside their yardsticks: `python -m benchmarks [ROW…]`. See docs/performance.md."""
