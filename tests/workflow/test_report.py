"""The report, as a browser shows it."""

import os
import re
import shutil
import subprocess

import pytest
import xarray as xr

from tests.workflow.harness import QUICK, snakemake

pytestmark = pytest.mark.xdist_group("quick")
PICK_A_SLICE = """<script>
part("trajectory").value = "LT2";
part("connectivity").value = 1;
part("connectivity").dispatchEvent(new Event("input", {bubbles: true}));
document.title = `${part("chosen").value} ${part("mean").value} ${part("curve").points.length}`;
</script></body>"""


def test_the_report_needs_no_other_file_and_its_links_lead_somewhere(clean):
    page = (clean / QUICK / "report.html").read_text()
    addresses = re.findall(r'(?:src|href)="([^"]{0,40})', page)
    assert all(address.startswith(("#", "data:")) for address in addresses)
    assert {a[1:] for a in addresses if a.startswith("#")} <= set(
        re.findall(r' id="([^"]+)"', page)
    )
    assert page.count("<img ") == len(list((clean / QUICK).rglob("*.png")))


def test_a_reader_can_pick_a_slice_of_the_success_grid(clean, tmp_path):
    browser = shutil.which("chromium")
    if not browser and not os.environ.get("CI"):
        pytest.skip("chromium is not on the PATH")
    page = tmp_path / "report.html"
    page.write_text((clean / QUICK / "report.html").read_text().replace("</body>", PICK_A_SLICE))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync dump-dom"
    words = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}/user"]
    words += ["--no-sandbox"] * (os.geteuid() == 0)
    shown = subprocess.run(
        [*words, page.as_uri()], capture_output=True, text=True, check=True, timeout=120
    )
    r, mean, points = map(float, re.search("<title>(.*)</title>", shown.stdout)[1].split())
    rates = xr.load_dataset(clean / QUICK / "tracking/success_rate.nc").success_rate
    expected = rates.sel(trajectory="LT2").isel(connectivity=1)
    assert (r, points) == (expected.connectivity, expected.size)
    assert mean == pytest.approx(expected.mean().item(), abs=1e-3)


@pytest.mark.slow
def test_snakemakes_own_report_has_the_same_captions(copied):
    snakemake(copied, "--report", copied / "own.html")
    title = (copied / QUICK / "figures/carroll/fig05.txt").read_text().splitlines()[0]
    assert title in (copied / "own.html").read_text()
