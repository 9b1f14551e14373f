# The input functions of targets.smk.

import re

from attractorlab.caching.keys import safe_name

target_names = {safe_name(name): name for name in cfg.tracking.targets}


def own_target(wildcards):
    name = target_names[wildcards.target]
    return dict(name=name, path=cfg.tracking.targets[name], rules=cfg.tracking.chase)
