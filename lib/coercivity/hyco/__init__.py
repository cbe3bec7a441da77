"""Hybrid physics–data modeling in state space: the paper's §8.2.

The loss (47) couples a source f_*, a physical state u_phy and a synthetic state u_syn to the
readings `y` of N `sensors` ℓ_i. With ν = `nu` and λ = `lam`, it is half of

    ‖A u_phy - f_*‖² + ν‖f_*‖²        in H⁻¹
    + λ‖u_phy - u_syn‖²               in H¹
    + Σ (ℓ_i(u_syn) - y_i)² / N

`minimize` finds its minimizer in closed form, `alternate` by alternating updates, and `train`
over the three Gaussian mixtures of (46).
"""

from coercivity.hyco.alternating import alternate, contraction
from coercivity.hyco.exact import CrossValidation, cross_validate, minimize
from coercivity.hyco.functional import Coupling, HybridFit, Triple, loss
from coercivity.hyco.general_sensors import Functionals
from coercivity.hyco.mixtures import TripleHistory, train
from coercivity.hyco.point_masses import PointMasses
from coercivity.hyco.sensors import Observations, Sensors

__all__ = [
    "Coupling",
    "CrossValidation",
    "Functionals",
    "HybridFit",
    "Observations",
    "PointMasses",
    "Sensors",
    "Triple",
    "TripleHistory",
    "alternate",
    "contraction",
    "cross_validate",
    "loss",
    "minimize",
    "train",
]
