"""Working with the R package RJaCGH. Only `run_r` and `cross_check` need R."""

from rjacgh.compat.rfit import RFit
from rjacgh.compat.running import run_r
from rjacgh.compat.session import RError
from rjacgh.compat.validation import CrossCheck, cross_check
from rjacgh.writers.r_object import write_r_object
from rjacgh.writers.rds import write_rds

__all__ = ["CrossCheck", "RError", "RFit", "cross_check", "run_r", "write_r_object", "write_rds"]
