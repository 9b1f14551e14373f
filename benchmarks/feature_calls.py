"""How `features` calls each feature. A call is left out where the size lacks one of its fields."""

# Large is ten times the usual size, and wide is near the limit of 64 channels.
SIZES = {
    "small": {"files": 24, "samples": 300, "channels": 1, "run": 4000, "waypoints": 10}
    | {"sections": 3, "candidates": 5, "steps": 100, "seeds": 1, "networks": 2},
    "large": {"files": 1200, "samples": 2000, "channels": 3, "run": 10**6, "waypoints": 10**4}
    | {"sections": 1000, "candidates": 1000, "steps": 6000, "seeds": 50, "networks": 100},
    "wide": {"files": 60, "samples": 1000, "channels": 60, "run": 50_000},
}
_DATA = "data = al.read_labelled('labelled'); X, y = data.recordings, data.labels"
_RUN, _CHASE = (
    "al.read_recording('run.tdms')",
    "al.chase(al.CycleNetwork.random(), 'LT5', 51, 0.9, steps={steps})",
)
_SECTIONS = "al.sprott('K', {sections} * 6000).reshape({sections}, -1)"
# Later ones use the models that earlier ones save.
COMMANDS = {
    "inspect": "inspect run.csv",
    "fit": "fit labelled -o classifier.nc",
    "identify": "identify classifier.nc labelled/*/*/*.csv",
    "baseline": "baseline labelled/state_0 -o baseline.nc",
    "identify by a baseline": "identify baseline.nc labelled/*/*/*.csv",
    "identify a folder, with its trend": "identify baseline.nc labelled/state_1",
    "explain": "explain baseline.nc run.csv",
    "timeline": "timeline baseline.nc run.csv",
    "timeline by a classifier": "timeline classifier.nc run.csv",
    "timeline, piped": "timeline baseline.nc - < run.csv",
    "changes": "changes run.csv",
    "compare": "compare labelled/state_0/machine_[01]/*.csv",
}
PYTHON = {
    **{
        f"read_recording, .{suffix}": f"al.read_recording('run.{suffix}')"
        for suffix in ("csv", "csv.gz", "xlsx", "parquet", "mat", "h5", "tdms", "edf")
    },
    "read_labelled": _DATA,
    "FingerprintClassifier": f"{_DATA}; "
    "al.FingerprintClassifier().fit(X, y, data.groups).is_mixed(X)",
    "FingerprintTransformer": f"{_DATA}; al.FingerprintTransformer().fit_transform(X)",
    "NoveltyDetector": f"{_DATA}; al.NoveltyDetector().fit(X).score_samples(X)",
    "load_model": "al.load_model('classifier.nc')",
    "timeline": f"al.timeline(al.load_model('baseline.nc'), {_RUN})",
    "anomaly_score": f"al.anomaly_score(al.load_model('baseline.nc'), {_RUN})",
    "explain": f"al.explain(al.load_model('baseline.nc'), {_RUN})",
    "describe_changes": f"al.describe_changes({_RUN})",
    "a node's formula": f"al.coefficients(al.Reservoir.random(rate='sin(u) - 2*r'), {_SECTIONS})",
    "simulate": "al.simulate(dict(x='10*(y - x)', y='x*(28 - z) - y', z='x*y - 8/3*z'), "
    "start=[1, 1, 1], points={sections} * 600)",
    "training_error": f"al.training_error(al.Reservoir.random(), {_SECTIONS}, [0])",
    "a chase round a wall": "al.chase(al.CycleNetwork.random(), lambda *_: (20, 0), "
    "walls=[((5, -900), (5, 900))], steps={steps})",
    "a target that flees": "al.chase(al.CycleNetwork.random(), "
    "lambda step, target, chaser: target + 2, steps={steps}, states=True)",
    "capture_times": "al.capture_times(al.CycleNetwork.random(), ['circle'], [16, 30], [0.2, 0.8], "
    "trials={sections})",
    "a reservoir of three channels": "al.Reservoir.random(channels=3, node='tanh')"
    ".run(al.sprott('K', {sections} * 600).reshape(-1, 3))",
    "P_E from distances": "import numpy as np; n = min({sections}, 300); "
    "al.error_probability(np.random.default_rng(0).random((19, n, 19, n)), distance='precomputed')",
    "select_network": "al.select_network(candidates={candidates})",
    "error_probability_interval": "import numpy as np; "
    "al.error_probability_interval(np.random.default_rng(0).normal(size=(19, {sections}, 101)))",
    "chase and draw_chase": f"al.draw_chase({_CHASE}).savefig('chase.png')",
    "animate_chase": f"al.animate_chase({_CHASE}, 'chase.gif')",
}
# The target, and the config's changes.
WORKFLOW = {
    "recordings": ("recordings", "recordings: labelled"),
    "an experiment on P_E": (
        "experiments",
        """
        signals: {{sections: 10, section_length: 1500}}
        reservoir: {{nodes: 40, selection: {{candidates: 10}}, dynamics: {{rate: sin(u) - 2*r}}}}
        identification: {{lengths: [1500]}}
        experiments:
          a:
            measure: error_probability
            vary: {{reservoir.selection.input_scale: [0.2, 0.5, 1], signals.noise: [0, 0.3]}}
            seeds: {seeds}
        """,
    ),
    "an experiment on memory capacity": (
        "experiments",
        """
        reservoir: {{nodes: 40, selection: {{candidates: 10}}}}
        experiments:
          a:
            measure: memory_capacity
            vary: {{reservoir.selection.input_scale: [0.2, 0.5, 1]}}
            seeds: {seeds}
        """,
    ),
    "a measure and a network of your own": (
        "experiments",
        """
        signals: {{sections: 10, section_length: 1500}}
        reservoir: {{network: {examples}/small_world.py:watts_strogatz}}
        identification: {{lengths: [1500]}}
        experiments:
          a:
            measure: {examples}/memory.py:memory_and_error
            vary: {{reservoir.dynamics.time_constant: [1, 2, 4]}}
            seeds: {seeds}
        """,
    ),
    "experiments on training error and capture time": (
        "experiments",
        """
        signals: {{sections: 10, section_length: 1500}}
        reservoir: {{nodes: 40, selection: {{candidates: 10}}}}
        identification: {{lengths: [1500]}}
        tracking: {{networks: 2, chase: {{trials: 20}}, coarse_grid: {{connectivities: [24]}}}}
        experiments:
          a: {{measure: training_error, vary: {{options.delay: [0, 3]}}, seeds: {seeds}}}
          b: {{measure: capture_time, vary: {{options.target: [circle, LT3]}}, seeds: {seeds}}}
        """,
    ),
    "an experiment on the sensor": (
        "experiments",
        """
        tracking: {{networks: 2, chase: {{trials: 20}}, coarse_grid: {{connectivities: [24]}}}}
        experiments:
          a:
            measure: success_rate
            vary:
              tracking.chase.sensor.wrong_quadrant: [0, 0.2]
              tracking.chase.sensor.delay: [3]
            seeds: {seeds}
        """,
    ),
    "a route of your own": (
        "targets",
        """
        tracking:
          networks: {networks}
          grid: {{connectivities: [16, 30, 51]}}
          targets: {{spiral: route.csv}}
        """,
    ),
    "the catalogue, of each kind of signal": (
        "catalogue",
        """
        studies: {{catalogue: true}}
        identification:
          lengths: [1500]
          features: {{ngrc: attractorlab.identification.next_generation:features}}
        signals:
          sections: {sections}
          section_length: 1500
          systems: [noisy, map, delayed, K]
          flows:
            noisy: {{equations: {{x: y, y: -x - y*y*y}}, start: [1, 0], dynamical_noise: 0.3}}
            map: {{kind: map, equations: {{x: 1 - 1.9*x*x}}, start: [0.3]}}
            delayed: {{equations: {{x: 6*sin(x(t - 2)) - x}}, start: [0.9]}}
        """,
    ),
}
