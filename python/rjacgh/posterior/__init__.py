"""From draws to answers: labels, model averaging, segments and diagnostics. No I/O."""
