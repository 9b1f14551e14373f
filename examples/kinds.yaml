# A signal of each kind that equations can give.
#   make paper CONFIG=examples/kinds.yaml ARGS=catalogue
results: results/kinds
studies: {catalogue: true}

signals:
  systems: [Lorenz, noisy Lorenz, Lorenz radius, Hénon, logistic, Mackey-Glass]
  flows:
    Lorenz: &lorenz
      equations: {x: 10*(y - x), y: x*(28 - z) - y, z: x*y - 8/3*z}
      start: [1, 1, 20]
      keep_every: auto
    noisy Lorenz: {<<: *lorenz, dynamical_noise: 0.5}
    Lorenz radius: {<<: *lorenz, observe: sqrt(x^2 + y^2)}
    Hénon: {kind: map, equations: {x: 1 - 1.4*x^2 + y, y: 0.3*x}, start: [0.1, 0]}
    logistic: {kind: map, equations: {x: 3.9*x*(1 - x)}, start: [0.3]}
    Mackey-Glass:
      equations: {x: 0.2*x(t - tau)/(1 + x(t - tau)^10) - 0.1*x}
      parameters: {tau: 17}
      start: [0.9]
      step: 0.1
      keep_every: auto
