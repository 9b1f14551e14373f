# Two targets of your own, each with its success grid and sample chases. See docs/targets.md.
tracking:
  targets:
    figure_eight: examples/figure_eight.csv
    zigzag: examples/zigzag.csv
