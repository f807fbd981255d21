"""A short form of benchmarks/queries.py, with tolerances for its fewer profiles."""

import runpy
from pathlib import Path


def test_intervals_probabilities_and_error_rates_hold_on_simulated_tumours(shared):
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/queries.py")
    profile = runpy.run_path(shared / "bench/tumours.py")["profile"]
    found = benchmark["honesty"](profile, 40, seed=2)
    assert found["true breakpoints detected"] > 0.8
    assert found["of those, inside the 90% interval"] >= 0.88
    assert found["realised FDR at 0.05"] <= 0.06
    # On 800 listed breakpoints or held-out probes, chance alone gives an error of about 0.015.
    for name, error in found.items():
        if name.startswith("calibration"):
            assert error < (0.01 if "genes, " in name else 0.035), name
