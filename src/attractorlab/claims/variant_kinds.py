"""How a variant of the robustness study differs from the config. Light, for Snakemake's sake."""

BASELINE, REPEAT, ASSUMPTION = "baseline", "repeat", "assumption"
