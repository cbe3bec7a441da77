"""Samples that make the Gram matrices singular, and the loss that no training removes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float

from coercivity.lazy.gram import normalized, polar
from coercivity.lazy.samples import Samples

PARALLEL_ANGLE = 1e-12


class Finding(NamedTuple):
    """A zero sample, or two on one line through 0: the `rows`, `among` "inputs" or "points"."""

    kind: Literal["zero", "duplicate", "parallel", "antipodal"]
    among: str
    rows: tuple[int, ...]

    def __str__(self) -> str:
        if self.kind == "zero":
            return f"{self.among}[{self.rows[0]}] is zero"
        first, second = (f"{self.among}[{row}]" for row in self.rows)
        return f"{first} and {second} are {self.kind}{'s' * (self.kind == 'duplicate')}"


@dataclass(frozen=True)
class Diagnosis:
    """What `diagnose` found.

    Attributes:
        findings: The zero, duplicate, parallel and antipodal samples.
        nullity: The dimension of the null space, which H∞ and H̃∞ share.
        floor: The least ‖r‖² over all networks of all widths.
    """

    findings: tuple[Finding, ...]
    nullity: int
    floor: float

    def __str__(self) -> str:
        found = "; ".join(map(str, self.findings)) or "no zero or parallel samples"
        return f"{found}: nullity {self.nullity}, loss floor {self.floor:.6g}"


def diagnose(samples: Samples) -> Diagnosis:
    """Name the samples that break the convergence theorem, and give the exact loss floor.

    With Π₁ and Π₂ the projections on the values that ReLU features can take at the inputs and
    at the points, the floor is ‖Z − Π₁ Z Π₂‖². Samples count as parallel when they are within
    1e-12 radians; `smallest_eigenvalues` measures how slow nearly parallel ones are.

    >>> print(diagnose(Samples([[1, 0], [2, 0]], [[0, 1]], [[1], [0]])))
    inputs[0] and inputs[1] are parallel: nullity 1, loss floor 0.8
    """
    if type(samples) is not Samples:
        raise TypeError(
            f"samples must be regression Samples, but is a {type(samples).__name__}. "
            "For other losses, look at the eigenvalues of grams(network, samples)."
        )
    in_inputs, left = _examine("inputs", samples.inputs)
    in_points, right = _examine("points", samples.points)
    nullity = samples.labels.size - left.shape[1] * right.shape[1]
    reachable = left @ (left.T @ samples.labels @ right) @ right.T
    floor = float(np.sum((samples.labels - reachable) ** 2)) if nullity else 0.0
    return Diagnosis((*in_inputs, *in_points), nullity, floor)


def _examine(
    among: str, rows: Float[np.ndarray, "n d"]
) -> tuple[list[Finding], Float[np.ndarray, "n rank"]]:
    """The findings, and an orthonormal basis of the span of the vectors (σ(w·x_i))_i.

    Since 2σ(t) = |t| + t, that span is the linear functions plus |x| on each line apart.
    """
    length, angle = polar(rows)
    findings = [Finding("zero", among, (int(i),)) for i in np.flatnonzero(length == 0)]
    nonzero = (length > 0)[:, None] & (length > 0)[None, :]
    same_ray = nonzero & (angle < PARALLEL_ANGLE)
    same_line = same_ray | nonzero & (angle > np.pi - PARALLEL_ANGLE)
    for i in map(int, np.flatnonzero(length)):
        twin = np.isclose(length, length[i], rtol=PARALLEL_ANGLE, atol=0) & same_ray[i]
        if (first := int(twin.argmax())) < i:
            findings.append(Finding("duplicate", among, (first, i)))
        elif (first := int(same_ray[i].argmax())) < i:
            findings.append(Finding("parallel", among, (first, i)))
        elif (first := int(same_line[i].argmax())) < i:
            findings.append(Finding("antipodal", among, (first, i)))

    if not findings:
        return findings, np.eye(len(rows))

    # The rank is decided on unit vectors, so that a short sample is not taken for a zero one.
    # Long samples come first, so that their rounding errors stay out of the short ones' columns.
    order = np.argsort(-length)
    spanning = np.hstack([np.unique(same_line, axis=1), normalized(rows)[1]])[order]
    basis = np.linalg.qr(length[order, None] * _echelon(spanning)).Q
    return findings, basis[np.argsort(order)]


def _echelon(matrix: Float[np.ndarray, "n k"]) -> Float[np.ndarray, "n rank"]:
    """A basis of the span of the columns, each of whose vectors starts lower than the last."""
    basis, directions, rank = np.zeros(matrix.shape), np.zeros(matrix.shape), 0
    for i, row in enumerate(matrix):
        known, rest = directions[:rank], row
        basis[i, :rank] = known @ row
        for _ in range(2):  # one pass of Gram–Schmidt loses orthogonality
            rest = rest - (known @ rest) @ known
        if (size := np.linalg.norm(rest)) > 4 * PARALLEL_ANGLE:
            basis[i, rank], directions[rank], rank = size, rest / size, rank + 1
    return basis[:, :rank]
