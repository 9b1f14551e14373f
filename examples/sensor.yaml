# How bad a sensor can chaos tolerate? make paper CONFIG=examples/sensor.yaml ARGS=experiments
tracking: {networks: 5, chase: {trials: 50}, coarse_grid: {connectivities: [16, 30, 51]}}
experiments:
  sensor:
    measure: success_rate
    vary:
      tracking.chase.sensor.wrong_quadrant: [0, 0.05, 0.1, 0.25, 0.5, 0.75]
      tracking.chase.sensor.delay: [0, 5, 20]
