from attractorlab.claims.firmness import firmness_table, gather_variants
from attractorlab.claims.verdicts import Claim, exactly, judge

CLAIMS = [
    Claim(f"over_{n}", "1", f"Over {n}", "x", lambda x, n=n: exactly(x, x > n)) for n in (0, 5)
]


def test_repeats_are_counted_and_turning_assumptions_named():
    def variants(**values):
        return {label: judge("Paper", CLAIMS, x, {}) for label, x in values.items()}

    paper = {
        "baseline": variants(ours=6),
        "repeat": variants(a=4, b=7, c=9),
        "assumption": variants(mild=8, harsh=1),
    }
    table = firmness_table(gather_variants([paper]))
    columns = [
        "repeats",
        "holds",
        "fails",
        "least_value",
        "greatest_value",
        "baseline",
        "turns_under",
    ]
    assert table[columns].values.tolist() == [
        [3, 3, 0, 4, 9, "holds", ""],
        [3, 2, 1, 4, 9, "holds", "harsh (fails)"],
    ]
