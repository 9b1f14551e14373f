# Carroll tells 19 flows apart. How do his rule and its rivals fare on all those of dysts?
#   .venv/bin/pip install --no-deps dysts==0.96
#   make paper CONFIG=examples/dysts.yaml ARGS=catalogue
results: results/dysts
studies: {catalogue: true}

signals:
  systems: [dysts]
  sections: 40
  lyapunov_samples: 20000

identification:
  features: {next-generation: attractorlab.identification.next_generation:features}
