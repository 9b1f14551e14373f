"""The stepper's former home, until benchmarks/stepped_runs.py has moved."""

from attractorlab.signals.stepper import Stepper as Stepper
