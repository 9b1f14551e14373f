# The input functions of identifier.smk.

from attractorlab.config.arguments import score_arguments
from attractorlab.config.variants import varied


def identifier_arguments(wildcards):
    changes = {
        "reservoir.readout.transient": cfg.identifier.transient,
        "signals.noise": wildcards.noise,
    }
    arguments = score_arguments(varied(cfg, changes), features=True)
    return arguments | dict(length=int(wildcards.length))
