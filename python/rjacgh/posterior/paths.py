"""For questions about whole paths: what counts as a step."""

from rjacgh.posterior import Posterior

#: A smaller change of level follows a wave in the noise, and is no breakpoint.
MIN_STEP = 0.1


def least_step(fit: Posterior) -> float:
    """The least change of level that counts as a breakpoint, by default."""
    return min(MIN_STEP, fit.interpretation.min_shift)
