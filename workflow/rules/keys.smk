# Each rule's key: its stage's code and settings, as an input that is new only if they have changed.
# Snakemake alone would miss an edited module, and any change once .snakemake is gone.

import atexit
import json
import os
import time
import uuid
from contextlib import chdir
from functools import cache
from pathlib import Path

from attractorlab.caching.keys import digest, make_key
from attractorlab.caching.results_folder import Receipt, ResultsFolder, occupy, receipt_path
from attractorlab.report.record import RECORD, write_record

key_folder = Path(".snakemake/attractorlab/keys", digest(results)[:8])
key_makers = {}  # by rule, the function from wildcards to a job's key
run_id = uuid.uuid4().hex


def vouch_for_touched(directory):
    """--touch declares outputs to be up to date, so their receipts say so too."""
    with chdir(directory):
        for job in finished_jobs():
            files = [path for path in map(Path, job.input) if path.exists()]
            keys = [path for path in files if path.is_relative_to(key_folder)]
            outputs = {path: path for path in map(Path, job.output) if path.exists()}
            if keys and outputs:
                description = json.loads(keys[0].read_bytes())
                receipt = Receipt.of(description)
                receipt.record(cfg.results, sorted(set(files) - set(keys)), outputs)
                receipt.write(receipt_path(cfg.results, description["name"]))


@cache
def results_folder():
    """The results as this run found them. The first key to be asked for takes the folder."""
    folder = ResultsFolder(cfg.results)
    if may_write():
        was_killed = occupy(cfg.results.absolute(), runs_locally())
        if was_killed:
            clear_locks()
        folder.touch_if_copied()
        if only_touches():
            atexit.register(vouch_for_touched, Path.cwd())
    return folder


@cache
def record_run():
    """Once a run. One with nothing to do keeps the record of the run that did the work."""
    write_record(cfg)


def in_results(paths):
    return [os.path.relpath(path, results) for path in paths]


def key_file(rule_name, wildcards):
    """Write a job's key. It is marked ancient while the job's receipt matches it."""
    declared = getattr(rules, rule_name)
    outputs = [pattern.format(**wildcards) for pattern in declared.output]
    logs = in_results(
        pattern.format(**wildcards) for pattern in [*declared.log, declared.benchmark]
    )
    job = logs[0].removeprefix("logs/").removesuffix(".log")
    # In a folder of its own: Snakemake lists a folder once, and misses files that come later.
    path = key_folder / job / "key.json"
    if not is_controller():
        return ancient(path)  # which the controller has written

    folder, job_key = results_folder(), key_makers[rule_name](wildcards)
    is_current = folder.vouches_for(job, digest(job_key))
    if may_write() and not is_current and not only_touches():
        folder.make_room(job, in_results(outputs), logs)
    forced = is_forced(rule_name, outputs)
    if may_write() and (forced or not is_current or not (cfg.results / RECORD).exists()):
        record_run()
    if not may_write() and not is_current:
        path = path.with_suffix(".changed")  # a live run may be reading the key itself
    if may_write() or not is_current or not path.exists():
        description = {
            "name": job,
            "rule": rule_name,
            "wildcards": dict(wildcards),
            "key": job_key,
            "results": results,
            "forced_by": run_id if forced else None,
            # This gives the file a new checksum, also when only an output has changed.
            "time": time.time(),
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(description))
    return ancient(path) if is_current else path


def key(rule_name, stage, varying=lambda wildcards: {}, /, **settings):
    """An input function, for a job that calls `stage` (module:function) with these settings.

    `varying` gives those settings that depend on the wildcards.
    """

    def make(wildcards):
        # The seed and the note are recorded in every output.
        return make_key(stage, settings | varying(wildcards)) | dict(seed=cfg.seed, note=cfg.note)

    def input_function(wildcards):
        with plain_errors():
            return key_file(rule_name, wildcards)

    key_makers[rule_name] = make
    return input_function


def present_key_digest(receipt):
    """What the receipt's job would be asked now, or None if this config has no such job."""
    try:
        return digest(key_makers[receipt.rule](as_wildcards(receipt.wildcards)))
    except (KeyError, InputError):
        return None
