"""``python -m attractorlab.reference`` writes config.yaml and docs/config.md from the settings."""

from attractorlab.config.reference import write_both

if __name__ == "__main__":
    write_both()
