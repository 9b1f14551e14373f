"""Run one job: run_job.py KEY RESULTS LOG. Standard error is the log; a failure is also printed."""

import gc
import sys
import traceback
from pathlib import Path

# Imports make many objects and no garbage; collecting meanwhile costs a tenth of a short job.
gc.set_threshold(100_000)

from attractorlab.checks.errors import InputError  # noqa: E402
from attractorlab.pipeline.execute import execute  # noqa: E402
from attractorlab.pipeline.messages import FAILED  # noqa: E402

key, results, log = map(Path, sys.argv[1:])
try:
    execute(key, results)
except Exception as error:
    expected = isinstance(error, InputError | OSError)
    reason = " ".join((str(error) if expected else f"{type(error).__name__}: {error}").split())
    print(f"{FAILED}{reason} (log: {log})", flush=True)
    if not expected:
        traceback.print_exc()
    sys.exit(f"{FAILED}{reason}")
gc.freeze()  # spares the collection at exit
