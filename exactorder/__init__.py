"""Exact verdicts, witnesses and certificates for orderings of Markov chains."""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "errors": "ExactOrderError InvalidCertificate InvalidInput NotApplicable Undecided",
    "algebra.evaluate": "evaluate",
    "chains.chain": "Generator Kernel",
    "results.verdict": "Verdict",
    "results.comparison": "Comparison",
    "results.checking": "check",
    "results.region": "Region",
    "results.optimum": "Optimum",
    "orders.compare": "compare dominates",
    "orders.reversibility": "is_reversible",
    "orders.positivity": "is_psd",
    "orders.inequalities": "minimize prove",
    "orders.ratio": "efficiency_ratio",
    "variance.asymptotic": "asymptotic_covariance asymptotic_variance poisson_solution",
    "variance.finite_time": "autocovariance mean_squared_error",
    "variance.discretization": "discretization_limit discretization_series plot_discretization",
    "variance.godambe": "godambe_variance",
    "spectra.spectrum": "Spectrum spectrum",
    "spectra.gap": "spectral_gap",
    "chains.discretized": "Discretized",
    "spectra.weights": "spectral_weights",
    "formats.reading": "parse read",
    "explore.sweep": "Sweep sweep",
    "explore.search": "Search find_counterexample",
}


def __getattr__(name: str) -> Any:
    if name in ("general", "mixing", "samplers"):
        return import_module(f"exactorder.{name}")
    for module, names in _EXPORTS.items():
        if name in names.split():
            for registering in ("variance.discretization", "orders.discretized"):
                try:
                    import_module(f"exactorder.{registering}")
                except ImportError:
                    pass
            globals()[name] = getattr(import_module(f"exactorder.{module}"), name)
            return globals()[name]
    raise AttributeError(name)
