# The input functions of catalogue.smk.

from attractorlab.caching.keys import safe_name
from attractorlab.checks.errors import InputError
from attractorlab.config.arguments import score_arguments

catalogue_methods = {
    safe_name(method): method
    for method in (
        score_arguments(cfg)["setup"].node,
        "signal_distances",
        *cfg.identification.features,
        "control",
    )
}


def catalogue_arguments(wildcards):
    if wildcards.method not in catalogue_methods:
        raise InputError(f"{wildcards.method} is not one of {', '.join(catalogue_methods)}")
    method = catalogue_methods[wildcards.method]
    return score_arguments(cfg, method in cfg.identification.features) | dict(method=method)
