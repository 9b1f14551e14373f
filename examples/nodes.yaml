# Does a tanh network beat the cubic one? make paper CONFIG=examples/nodes.yaml ARGS=experiments
experiments:
  nodes:
    measure: error_probability
    vary:
      reservoir.dynamics.node: [cubic, tanh]
      signals.noise: [0, 0.05, 0.2, 0.5]
      signals.section_length: [1500]
    seeds: 5
