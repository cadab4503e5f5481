"""Benchmarks. Run each as a module from the checkout; docs/benchmarks.md has the commands and results."""
