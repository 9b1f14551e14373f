# Carroll 2018: the signals, and what is measured of them.

sources = cfg.signals.sources
section_count = len(sources) * cfg.signals.sections
signal_samples = cfg.signals.sections * cfg.signals.section_length
# A million samples of every signal, as a unit of work.
signal_work = len(sources) * signal_samples / 1e6

signals = plan.rule("signals", "identification/signals.nc", "signals.stages:generate").job(
    sources=sources,
    sampling=cfg.signals.sampling,
    sections=cfg.signals.sections,
    section_length=cfg.signals.section_length,
    mem_mb=250 + 8 * signal_work + 60 * signal_samples / 1e6,
    seconds=2 + signal_work * cfg.signals.sampling.keep_every / 70,
)
statistics = plan.rule(
    "statistics", "identification/statistics.nc", "signals.stages:statistics"
).job(
    signals=signals,
    settings=cfg.signals.statistics,
    seed=cfg.seed,
    mem_mb=350 + 50 * signal_samples / 1e6,
    seconds=2 + signal_work / 8,
)
lyapunov = plan.rule("lyapunov", "identification/lyapunov.nc", "signals.stages:lyapunov").job(
    sources=sources,
    sampling=cfg.signals.sampling,
    samples=cfg.signals.lyapunov_samples,
    stretches=cfg.signals.statistics.stretches,
    seed=cfg.seed,
    seconds=2 + len(sources) * cfg.signals.lyapunov_samples / 7e5,
)
