# The same rules, small enough to run in about a minute. It tests the pipeline, not the papers.
results: results/quick
note: Quick run, not at the papers' scale

signals:
  sections: 4
  lyapunov_samples: 10000
reservoir:
  selection: {candidates: 8}
  tuning: {time_constants: [1, 4, 7, 9], sections: 2}
identification:
  lengths: [1200, 6000]
  nodes: [20, 50, 100]
  noise: [0, 0.2]
identifier:
  lengths: [130, 230]
  noise: [0, 0.3]
robustness: {repeats: 1, sections: 2, candidates: 2, nodes: [20, 50, 100]}
