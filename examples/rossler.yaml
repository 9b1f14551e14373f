# How small a change of parameter can a fingerprint tell? Rössler's flow, with c raised a little.
#   make paper CONFIG=examples/rossler.yaml ARGS=results/rossler/figures/carroll/pairs.png
results: results/rossler

# The figure is drawn with the sweeps, and needs only the point where they cross.
identification: {lengths: [6000], nodes: [100], noise: [0]}

signals:
  systems: [c = 5.7, +0.1%, +0.3%, +1%, +2%, +3%, +5%]
  flows:
    c = 5.7: &rossler
      equations: {x: -y - z, y: x + a*y, z: b + z*(x - c)}
      parameters: {a: 0.2, b: 0.2, c: 5.7}
      start: [1, 1, 0]
    +0.1%: {<<: *rossler, parameters: {a: 0.2, b: 0.2, c: 5.7057}}
    +0.3%: {<<: *rossler, parameters: {a: 0.2, b: 0.2, c: 5.7171}}
    +1%: {<<: *rossler, parameters: {a: 0.2, b: 0.2, c: 5.757}}
    +2%: {<<: *rossler, parameters: {a: 0.2, b: 0.2, c: 5.814}}
    +3%: {<<: *rossler, parameters: {a: 0.2, b: 0.2, c: 5.871}}
    +5%: {<<: *rossler, parameters: {a: 0.2, b: 0.2, c: 5.985}}
