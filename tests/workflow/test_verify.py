"""``verify`` on the quick run, which stands in for the papers' and gives its own reference."""

import json

import pytest

from attractorlab.caching import store
from attractorlab.caching.identity import file_digest
from attractorlab.cli.main import main
from attractorlab.config.schema import Config
from attractorlab.report import record, reference
from tests.workflow.harness import QUICK, snapshot

pytestmark = pytest.mark.xdist_group("quick")


@pytest.fixture
def results(copied, tmp_path, monkeypatch):
    results = copied / QUICK
    quick = Config.model_validate(record.read_record(results)["config"])
    monkeypatch.setattr(record, "Config", lambda: quick)
    monkeypatch.setattr(reference, "REFERENCE", tmp_path)
    (tmp_path / "findings.md").touch()
    reference.renew(results, tmp_path / "findings.md")
    return results


def forge(results, name, change):
    """Change a result and its receipts, as a job with a wrong kernel would have left them."""
    before, dataset = file_digest(results / name), store.load(results / name)
    change(dataset)
    store.save(dataset, results / name)
    for receipt in (results / ".keys").rglob("*.done"):
        receipt.write_text(receipt.read_text().replace(before, file_digest(results / name)))


def verified(results, capsys):
    return main(["verify", str(results), "--sample", "0"]), capsys.readouterr().out


def test_a_true_run_passes_without_its_cache_and_is_not_changed(results, capsys, tmp_path):
    (results / "cache").rename(tmp_path / "cache")
    before = snapshot(results)
    status, printed = verified(results, capsys)
    assert status == 0, printed
    assert printed.count(" agree with ") == 4
    assert snapshot(results) == before


def test_altered_and_missing_files_are_named(results, capsys):
    claims = results / "claims.csv"
    claims.write_text(claims.read_text().replace(",depends,", ",holds,", 1))
    (results / "tracking/success_rate.nc").unlink()
    status, printed = verified(results, capsys)
    assert status == 1
    assert "claims.csv: was altered" in printed
    assert "holds against depends" in printed
    assert "tracking/success_rate.nc: is missing" in printed


def test_one_seeds_numbers_cannot_pass_for_anothers(results, capsys):
    run = record.read_record(results)
    run["config"]["seed"] = 1
    (results / "run.json").write_text(json.dumps(run))
    status, printed = verified(results, capsys)
    assert status == 1
    assert "was made with seed 0, but run.json says 1" in printed
    assert "Chases differ from Li & Nara's equations at seed 1" in printed


def test_the_equations_catch_errors_that_the_receipts_vouch_for(results, capsys):
    def scaled(dataset):
        dataset.coefficients.values *= 1.001

    def shifted(dataset):
        dataset.error_probability.values += 1e-3

    def late(dataset):
        dataset.capture_time.values += dataset.capture_time.values > 0

    forge(results, "identification/coefficients.nc", scaled)
    forge(results, "identification/pe_delay.nc", shifted)
    forge(results, "tracking/success_rate.nc", late)
    status, printed = verified(results, capsys)
    assert status == 1
    assert "Files are intact" in printed
    for topic in ("Numbers", "Fingerprints", "Probabilities of error", "Chases"):
        assert f"{topic} differ from" in printed


def test_the_record_holds_the_resolved_config_and_the_machine(clean):
    run = record.read_record(clean / QUICK)
    assert (run["config"]["signals"]["sections"], run["config"]["reservoir"]["nodes"]) == (4, 100)
    assert {"version", "commit", "date", "cpu"} <= set(run)
    assert {"python", "numpy", "numba", "snakemake"} <= set(run["libraries"])
