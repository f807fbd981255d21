"""Exit statuses; `rjacgh --help` says what each means."""

FAILED, UNUSABLE, FAULT, INTERRUPTED, PIPE_CLOSED = 1, 2, 70, 130, 141
