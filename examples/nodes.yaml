# Does a tanh network beat the cubic one? make paper CONFIG=examples/nodes.yaml ARGS=experiments
experiments:
  nodes:
    measure: error_probability
    vary:
      reservoir.dynamics.node: [cubic, tanh]
      reservoir.selection.input_scale: [0.25, 0.5, 1, 2, 4]
      signals.section_length: [1500]
    seeds: 3
