"""Entry points, flagfiles, baselines, benchmarks and results."""
