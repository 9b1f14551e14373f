from pathlib import Path

import pytest

from attractorlab.checks.errors import InputError
from attractorlab.config.loading import load_config, load_module_config
from attractorlab.config.schema import Config
from attractorlab.reference import config_text, reference_tables

REPO = Path(__file__).parents[2]


def load(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return load_config(REPO / "config.yaml", [tmp_path / "mine.yaml"])


def aliases(line):
    """Twelve lines, each of which refers to the one before."""
    lines = (f"  a{n + 1}: &a{n + 1} {line.replace('*x', f'*a{n}')}\n" for n in range(12))
    return "user:\n  a0: &a0 {k: 1}\n" + "".join(lines)


def test_config_yaml_and_its_reference_are_in_step_with_the_models():
    assert (REPO / "config.yaml").read_text() == config_text()
    assert "| `readout.ridge` | `1.0e-05` | δ of Eq. 6 |" in reference_tables()
    assert load_config(REPO / "config.yaml") == Config()


@pytest.mark.parametrize(
    "overlay",
    sorted([*REPO.glob("workflow/configs/*.yaml"), *REPO.glob("examples/*.yaml")]),
    ids=lambda p: p.name,
)
def test_shipped_overlays_are_valid(overlay):
    assert load_config(REPO / "config.yaml", [overlay]) != Config()


def test_a_new_flow_joins_the_others_and_exponents_are_numbers(tmp_path):
    config = load(tmp_path, "signals: {flows: {7: {equations: {x: 1, y: x}, start: [0, 1e-5]}}}")
    assert len(config.signals.sources) == 21
    assert config.signals.sources["7"].flow.start == [0, 1e-5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reservoir: {node: 3}", "reservoir.node: unknown key. Did you mean nodes?"),
        (
            "signals: {flows: {B: {strat: [1]}}}",
            "signals.flows.B.strat: unknown key. Did you mean start?",
        ),
        ("reservoir: {nodes: many}", "reservoir.nodes: should be a valid integer.*not 'many'"),
        ("reservoir: {nodes: yes}", "reservoir.nodes: should be a number"),
        ("reservoir: 3", "reservoir: should hold lines of key: value"),
        (
            "identification: {noise: [0, -1]}",
            r"identification.noise\[1\]: should be greater than or equal to 0",
        ),
        (
            "identification: {noise: [0.1, 0.1]}",
            "identification.noise: should not hold the same value twice",
        ),
        ("identification: {lengths: [1000]}", "identification.lengths must be from 1013 to 6000"),
        (
            "identification: {comparison: {distance: l1}}",
            "distance: should be 'absolute', 'euclidean' or 'printed'",
        ),
        (
            "reservoir: {readout: {transient: 6000}}",
            "reservoir.readout.transient must be below 5988",
        ),
        (
            "tracking: {grid: {connectivities: [400]}}",
            "tracking: grid.connectivities must be from 1 to 399",
        ),
        ("signals: {systems: [A, Z]}", "systems names Z"),
        (
            "signals: {flows: {B: {equations: {x: y*w}}}}",
            "signals.flows.B: equations.x: w is not a variable",
        ),
        ("seed: 1\nseed: 2", "mine.yaml, line 2: seed is given twice"),
        ("seed: 1\n\tnote: a", "mine.yaml, line 2"),
        pytest.param("user: " + "[" * 100_000, "line 1: .*nest", id="very deep"),
        pytest.param("user:\n " + "- " * 40, "line 2: is nested more than 30", id="deep"),
        ("user: &a {b: *a}", r"line 1: \*a stands inside what it refers to"),
        pytest.param(aliases("[*x, *x, *x, *x]"), "more than 200,000 values", id="aliases"),
        pytest.param(aliases("{<<: [*x, *x, *x, *x]}"), "more than 200,000 values", id="merges"),
        pytest.param(aliases("[[[*x]]]"), "nested more than 30", id="deep by aliases"),
        ("seed: !!bool maybe", "the tag !!bool has no meaning"),
        ('results: "a\\0"', "results: cannot hold a NUL"),
        ("identification: {features: {a: ~nobody-at-all/a.py:f}}", "a.py: no such file"),
        pytest.param(f"identification: {{features: {{a: {'x' * 300}:f}}}}", "no such", id="long"),
        ("tracking: {repeats: 0}", "mine.yaml: tracking.repeats should be a whole number"),
        ("tracking: {repeats: 3, networks: 10}", "stands for 4 networks, but tracking.networks"),
        ("- 1", "mine.yaml: should hold lines of key: value"),
    ],
)
def test_a_mistake_is_named_with_what_is_allowed(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_names_and_numbers_mean_what_they_look_like(tmp_path):
    flow = "{equations: {n: on, on: -n}, start: [010, 0.50]}"
    text = f"seed: 010\nnote: 1:30\nsignals: {{systems: [5.1, 5.10], flows: {{5.1: {flow}, 5.10: {flow}}}, lyapunov_samples: 1.0e+4}}"  # noqa: E501
    config = load(tmp_path, text.replace("n: on,", "n: 'on',"))
    assert (config.seed, config.note, config.signals.lyapunov_samples) == (10, "1:30", 10_000)
    assert list(config.signals.sources) == ["5.1", "5.10"]
    assert list(config.signals.flows["5.10"].equations) == ["n", "on"]
    assert config.signals.flows["5.10"].start == [10, 0.5]


def test_an_empty_mapping_clears_names_but_not_a_section(tmp_path):
    assert len(load(tmp_path, "signals: {other_starts: {}}").signals.sources) == 19
    (tmp_path / "base.yaml").write_text("tracking: {chase: {trials: 50}}")
    config = load_config(tmp_path / "base.yaml", changes={"tracking": {"chase": {}}})
    assert config.tracking.chase.trials == 50


def test_a_users_own_keys_have_a_place(tmp_path):
    assert load(tmp_path, "user: {bits: [1, {any: thing}]}").user["bits"][1] == {"any": "thing"}
    with pytest.raises(InputError, match="bits: unknown key"):
        load(tmp_path, "bits: 1")


def test_what_looks_like_a_number_is_one_where_no_type_says_otherwise(tmp_path):
    values = "{a: [1e-3, 0.50, 010], b: '1e-3', 5.10: x}"
    feature = f"{{function: 'numpy:abs', options: {values}}}"
    config = load(tmp_path, f"user: {values}\nidentification: {{features: {{f: {feature}}}}}")
    expected = {"a": [0.001, 0.5, 10], "b": "1e-3", "5.10": "x"}
    assert config.user == config.identification.features["f"].options == expected


def test_each_mistake_is_blamed_on_the_file_that_made_it(tmp_path):
    (tmp_path / "a.yaml").write_text("reservoir: {node: 3, nodes: 20}")
    (tmp_path / "b.yaml").write_text("reservoir: {nodes: many}")
    with pytest.raises(InputError) as refusal:
        load_config(REPO / "config.yaml", sorted(tmp_path.iterdir()), {"sead": 1})
    assert {tuple(line.split(": ")[:2]) for line in str(refusal.value).splitlines()[1:]} == {
        (f"  in {tmp_path / 'a.yaml'}", "reservoir.node"),
        (f"  in {tmp_path / 'b.yaml'}", "reservoir.nodes"),
        ("  in --config", "sead"),
    }
    with pytest.raises(InputError, match=r"module is given \(theirs.yaml\): sead: unknown key"):
        load_module_config({"sead": 1}, ["theirs.yaml"])


def test_a_modules_config_that_holds_itself_is_refused():
    content = {}
    content["user"] = content
    with pytest.raises(InputError, match="nested more than"):
        load_module_config(content, [])


@pytest.mark.parametrize(
    ("first", "second", "networks"),
    [("repeats: 3", "", 4), ("networks: 2", "repeats: 3", 4), ("repeats: 3", "networks: 10", 10)],
)
def test_repeats_of_the_first_release_are_networks_and_the_later_file_wins(
    tmp_path, first, second, networks
):
    (tmp_path / "a.yaml").write_text(f"tracking: {{{first}}}")
    (tmp_path / "b.yaml").write_text(f"tracking: {{{second}}}")
    config = load_config(REPO / "config.yaml", sorted(tmp_path.iterdir()))
    assert config.tracking.networks == networks
