# Laid over attractorlab's config.yaml. Keys of your own go under `user`.
signals: {sections: 8}
reservoir: {selection: {candidates: 8}}
user: {bits: 2, longest_delay: 8}
