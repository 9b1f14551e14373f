# Every parameter of both papers, at the papers' scale. Edit and run again: only what a change
# touches is recomputed. A key that is left out keeps the value that it has here.

seed: 0  # Seed of every random stream
results: results  # Folder for all outputs
note: ''  # Text stamped on every output
recordings: null  # A folder or label sheet of your own recordings
experiments: {}  # Your own experiments, by name
user: {}  # Keys of your own, for rules of your own

studies:  # Studies that go past the papers
  identifier: false  # A better identifier, beside the paper's methods
  searches: false  # Chaos against other ways to search
  catalogue: false  # P_E against the number of systems, and the confused pairs
  robustness: false  # Each claim over other networks and assumptions

signals:  # Carroll 2018: the signals
  sections: 100  # Sections of each signal
  section_length: 6000  # Samples in a section
  noise: 0  # Measurement noise, over the signal's deviation, where none is swept
  sampling:  # How flows are integrated
    step: 0.01  # RK4 time step
    keep_every: 50  # Steps from one sample to the next, or auto
    lead_in: 2000  # Samples dropped while the flow finds its attractor
  statistics:  # What is measured of each signal
    lags: 60  # Lags of the autocorrelation, which gives each τi (Fig. 3)
    information_delays: 12  # Largest τ of the mutual information (Fig. 6)
    ordinal_window: 4  # Points in an ordinal pattern
    stretches: 10  # Parts of each signal, resampled for intervals
  lyapunov_samples: 100000  # Samples over which Lyapunov exponents are measured
  systems: null  # Flows and files to tell apart, or dysts, or dysts.NAME; null is all below
  other_starts: {A: [0, 5, 0]}  # A second start for a system, scored as another reading; {} for none
  files: {}  # Your recorded signals, by name: a path, or {path, channel, keep_every}
  flows:  # Every flow and map, by name. Add your own here
    A: {equations: {x: y, y: -x+y*z, z: 1-y*y}, start: [0.05, 0.05, 0.05]}
    B: {equations: {x: y*z, y: x-y, z: 1-x*y}, start: [0.05, 0.05, 0.05]}
    C: {equations: {x: y*z, y: x-y, z: 1-x*x}, start: [0.05, 0.05, 0.05]}
    D: {equations: {x: -y, y: x+z, z: x*z+3*y*y}, start: [0.05, 0.05, 0.05]}
    E: {equations: {x: y*z, y: x*x-y, z: 1-4*x}, start: [0.05, 0.05, 0.05]}
    F: {equations: {x: y+z, y: -x+0.5*y, z: x*x-z}, start: [0.05, 0.05, 0.05]}
    G: {equations: {x: 0.4*x+z, y: x*z-y, z: -x+y}, start: [0.05, 0.05, 0.05]}
    H: {equations: {x: -y+z*z, y: x+0.5*y, z: x-z}, start: [0.05, 0.05, 0.05]}
    I: {equations: {x: -0.2*y, y: x+z, z: x+y*y-z}, start: [0.05, 0.05, 0.05]}
    J: {equations: {x: 2*z, y: -2*y+z, z: -x+y+y*y}, start: [0.05, 0.05, 0.05]}
    K: {equations: {x: x*y-z, y: x-y, z: x+0.3*z}, start: [0.05, 0.05, 0.05]}
    L: {equations: {x: y+3.9*z, y: 0.9*x*x-y, z: 1-x}, start: [0.05, 0.05, 0.05]}
    M: {equations: {x: -z, y: -x*x-y, z: 1.7+1.7*x+y}, start: [0.05, 0.05, 0.05]}
    N: {equations: {x: -2*y, y: x+z*z, z: 1+y-2*z}, start: [0.05, 0.05, 0.05]}
    O: {equations: {x: y, y: x-z, z: x+x*z+2.7*y}, start: [0.05, 0.05, 0.05]}
    P: {equations: {x: 2.7*y+z, y: -x+y*y, z: x+y}, start: [0.05, 0.05, 0.05]}
    Q: {equations: {x: -z, y: x-y, z: 3.1*x+y*y+0.5*z}, start: [0.05, 0.05, 0.05]}
    R: {equations: {x: 0.9-y, y: 0.4+z, z: x*y-z}, start: [0.05, 0.05, 0.05]}
    S: {equations: {x: -x-4*y, y: x+z*z, z: 1+x}, start: [0.05, 0.05, 0.05]}

reservoir:  # Carroll 2018: the reservoir
  nodes: 100  # M, the number of nodes
  # Your own A and W, with no selection: FILE.npz, which also sets M, or FILE.py:FUNCTION of (nodes, rng)
  network: null
  dynamics:  # The nodes
    node: cubic  # Built-in node; tanh is the leaky echo state network
    rate: null  # Your own node: dr/dt over λ, as a formula in r and u = A r + W s
    update: null  # Your own node: r after each sample, likewise
    parameters: {}  # Values of other names in your formula
    alpha: -3  # α of Eq. 1, which describes the cubic nodes
    beta: 1  # β of Eq. 1
    gamma: -1  # γ of Eq. 1
    time_constant: 7  # λ of Eq. 1
    sample_time: 0.1  # Time for which each sample is held
    substeps: null  # RK4 steps a sample; null is 2 up to λ = 7, and more above or if stiff
    sigmoid_gain: 0.35  # α of Eq. 14, which describes the sigmoid nodes
    leak: null  # Share of r that a sample replaces; null is 0.4 for tanh, 1 for leaky
    bias: null  # Added to u; null is 0.1 for tanh, 0 for leaky
  readout:  # The fit (Eqs. 2 to 7)
    transient: 1000  # Samples of each section that are not fitted
    max_delay: 12  # Largest τ; this many samples at the end are not fitted
    ridge: 1.0e-05  # δ of Eq. 6
  selection:  # The choice of A and W (section IV)
    candidates: 100  # Random networks, of which the best is kept
    density: 0.2  # Share of A that is not zero
    spectral_bound: 0.5  # Largest size of the real parts of A's eigenvalues
    spectral_radius: null  # Largest size of A's eigenvalues; if set, it replaces spectral_bound
    input_scale: 0.5  # W is uniform within ± this
    flow: B  # Flow whose signal the candidates must fit
    time_constant: 1  # λ while selecting
    substeps: 1  # RK4 steps a sample while selecting
  tuning:  # The sweep of λ (Fig. 4)
    # Values of λ
    time_constants: [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5, 9, 9.5, 10]
    sections: 8  # Sections of each system that are fitted at each λ

identification:  # Carroll 2018: the sweeps of P_E
  comparison:  # How sections are compared
    distance: absolute  # Form of Eqs. 8 and 11
    normalise: true  # Bring each section to mean 0 and deviation 1; peak is a peak of 1
    # Each system's own τi, which leaks its label, or common_delay; auto is own only for Sprott's flows
    delay_rule: auto
    added_delay: 2  # τ_add of Figs. 8 to 10, added under either rule
    common_delay: 4  # Stands for every τi under the rule common
    control_lags: 10  # Autocorrelation lags in the control
    density:  # The density method, with the best of 12 embeddings
      dimension: 4  # Embedding dimension
      delay: 4  # Embedding delay
      depth: 12  # Most times that a cell is halved
    density_untuned:  # The same with the flows' dimension and the delay of Fig. 2
      dimension: 3  # Embedding dimension
      delay: 2  # Embedding delay
      depth: 12  # Most times that a cell is halved
  features: {}  # Your functions to score beside the reservoir, as NAME: FILE.py:FUNCTION
  delays: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]  # Values of τ (Fig. 5)
  added_delays: [-2, -1, 0, 1, 2, 3, 4, 5, 6]  # Values of τ_add (Fig. 7)
  lengths: [1050, 1200, 1500, 2000, 3000, 4500, 6000]  # Values of N, with the transient (Fig. 8)
  nodes: [10, 15, 20, 30, 40, 50, 70, 100, 140, 200]  # Values of M (Fig. 9)
  noise: [0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1]  # Noise levels, in deviations of the signal (Fig. 10)
  training:  # What Fig. 4 is drawn from, under each reading
    sections: 3  # Sections of each system that are fitted at each λ
    samples: 2000  # Most samples of a section that are fitted
  ensemble:  # The reservoirs over which τ, τ_add and scatter are judged
    reservoirs: 8  # The paper's reservoir and others, each selected from its own seed
    sections: 30  # Sections of each system, the same for all
    candidates: 16  # Random networks in the selection of each other one

tracking:  # Li & Nara 2007
  network:  # Each network (Fig. 4)
    neurons: 400  # N, a multiple of 4, since a state has four parts
    cycle_length: 6  # K, the patterns in each of the four memory cycles
    redraw_inputs: false  # Whether G, the r inputs of each neuron, changes at every step
  networks: 10  # Random networks in the ensemble; at most chase.trials are used
  chase:  # The rules of every chase
    start_distance: 20  # d, from object to target (not in the paper)
    capture_radius: 2  # Coming this close captures (not in the paper)
    steps: 600  # Steps before a chase is given up
    trials: 100  # Chases in each cell of a grid, spread over networks
    sensor:  # How the object learns the target's quadrant
      wrong_quadrant: 0  # Chance that a reading names another quadrant; at 0.75 it is blind
      delay: 0  # Steps until a reading arrives
  trajectories: [circle, LT1, LT2, LT3, LT4, LT5, LT6, LT7, LT8]  # The paper's targets to chase (Fig. 8)
  coarse_grid:  # The grid of the scan, the studies and experiments
    connectivities: [4, 10, 16, 24, 30, 37, 44, 51, 57]  # Values of r, spread evenly over the grid
    # Values of SL, spread likewise
    step_lengths: [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95]
  basins:  # Basin volumes (Fig. 2)
    samples: 100000  # Random states to follow: in the typical network, and spread over all
    periods: 50  # Periods of K steps that a state has to converge
  bifurcation:  # The overlap at every r (Fig. 3)
    transient: 100  # Periods of K steps left out at each r
    periods: 100  # Periods whose overlap is kept
  motions:  # Free motion (Figs. 5 and 6)
    connectivity: 40  # r of the chaotic motion
    steps: 500  # Steps of each motion
    trials: 100  # Random initial states; the first is drawn
  samples:  # Sample chases (Figs. 9 and 10)
    connectivity: 30  # r while searching
    step_length: 0.2  # SL of the target
  grid:  # The success grid (Figs. 11 to 13)
    # Values of r while searching, each below neurons
    connectivities: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
        24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43,
        44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60]
    # Values of SL, the target's speed
    step_lengths: [0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14,
        0.15, 0.16, 0.17, 0.18, 0.19, 0.2, 0.21, 0.22, 0.23, 0.24, 0.25, 0.26, 0.27, 0.28,
        0.29, 0.3, 0.31, 0.32, 0.33, 0.34, 0.35, 0.36, 0.37, 0.38, 0.39, 0.4, 0.41, 0.42,
        0.43, 0.44, 0.45, 0.46, 0.47, 0.48, 0.49, 0.5, 0.51, 0.52, 0.53, 0.54, 0.55, 0.56,
        0.57, 0.58, 0.59, 0.6, 0.61, 0.62, 0.63, 0.64, 0.65, 0.66, 0.67, 0.68, 0.69, 0.7,
        0.71, 0.72, 0.73, 0.74, 0.75, 0.76, 0.77, 0.78, 0.79, 0.8, 0.81, 0.82, 0.83, 0.84,
        0.85, 0.86, 0.87, 0.88, 0.89, 0.9, 0.91, 0.92, 0.93, 0.94, 0.95, 0.96, 0.97, 0.98,
        0.99, 1]
  connectivities_per_job: 10  # One job computes each block of this many values of r; changes no result
  staying:  # Staying times (Fig. 14)
    connectivities: [15, 50]  # Values of r
    steps: 100000  # T, the steps of wandering: in the typical network, and spread over all
  scan:  # The scan of what the paper leaves out
    start_distances: [10, 20, 30, 50, 100]  # Values of d
    capture_radii: [0.5, 1, 2, 5]  # Values of the capture radius
  targets: {}  # Your own targets, each as name: a CSV file of x, y waypoints
  # Values of r at which chaos is compared with chance and with other searches; the main claim is judged at the first
  search_connectivities: [30, 51]

identifier:  # The study of a better identifier
  transient: 30  # Samples that the paper's reservoirs drop here
  lengths: [130, 230, 530, 1030]  # Values of N
  noise: [0, 0.3, 0.6, 1]  # Noise levels, each at every N

robustness:  # The robustness study of Carroll's claims
  repeats: 10  # Other reservoirs, each selected from its own seed
  sections: 24  # Sections of each system
  candidates: 16  # Random networks in each selection of a variant
  ensemble_sections: 50  # Sections for the ensemble along M, selected in full as in the paper
  nodes: [10, 20, 30, 50, 70, 100]  # Values of M
  lengths: [1200, 2000, 3500, 6000]  # Values of N
  tuning:  # The sweep of λ
    time_constants: [1, 3, 4, 5, 6, 7, 8, 9, 10]  # Values of λ
    sections: 3  # Sections of each system that are fitted at each λ
  substeps: [3, 4]  # Other numbers of RK4 substeps to try
  raw_substeps: 8  # Substeps that keep signals stable when not normalised

recording_sweeps:  # The sweeps over your recordings
  reading:  # How the files are read
    channels: null  # Signals to use, each by name, pattern (*_DE_time) or position from 1
    rate: null  # Samples a second, whatever the file says
    time: null  # Column of times, by name or position, or none; several are added up
    time_unit: null  # Unit of the times, such as ms; one for each column in time
    dates: null  # How to read a date such as 01/02/24: day-first, month-first or year-first
    key: null  # Column that names each row's channel in a long table, or none
    # Channels are columns or rows; or each row is a recording: series (with no label), label-first or label-last
    layout: null
    header: null  # Line of the columns' names; 0 for none
    skip: null  # Lines at the top that hold no samples
    separator: null  # What parts the cells of a text file: , ; | tab or space
    decimal: null  # Decimal mark: . or ,
    missing: null  # Numbers or words that stand for no value, such as -999
    sheet: null  # A workbook's sheet, by name or position
  # The sheet's column of subjects or machines to hold out whole, or none; by default a column such as subject, or the subfolders of each label
  groups: null
  ignore_gain: false  # Take neither size nor offset as evidence
  # Samples N in a recording; those longer than the recordings are left out
  lengths: [64, 128, 256, 512, 1024, 2048, 4096]
  nodes: [4, 8, 16, 25, 40]  # Nodes M in the fingerprint's reservoir
  noise: [0, 0.05, 0.1, 0.2, 0.5, 1, 2]  # Added white noise, in deviations of the median recording
  windows: 8  # Most windows that a sweep takes from one recording
