"""Finds where the posterior of the variances lies, by Newton's method with differences as wide as the posterior."""

import itertools
from dataclasses import dataclass

import numpy as np

from varprior.fit.target import Target
from varprior.numeric import Array

_WIDEST, _FIRST_WIDTH = 0.5, 0.05
_STEP_SIZES = np.array([3, 1, 0.4, 0.1, 0.02])[:, None]
_NEGLIGIBLE = 15.0
_SCREENING_SECONDS = 0.3


@dataclass(frozen=True)
class Mode:
    """`root` times its transpose is the covariance there."""

    point: Array
    root: Array
    log_density: float

    @property
    def log_mass(self) -> float:
        return self.log_density + float(np.linalg.slogdet(self.root)[1])

    def holds(self, point: Array) -> bool:
        return bool(np.linalg.norm(np.linalg.solve(self.root, point - self.point)) < 1.5)


def find_modes(target: Target, rng: np.random.Generator) -> list[Mode]:
    """From the data's own scale, from the prior's centre, and from the best of some draws from the prior."""
    size = target.size
    draws = int(np.clip(_SCREENING_SECONDS / target.integral.seconds, 8, 50 * size))
    levels = np.vstack([np.full(size, 0.5), rng.uniform(0.001, 0.999, (draws, size))])
    from_data = np.zeros((1, size))
    points = np.vstack([from_data, np.column_stack([target.from_priors(i, p) for i, p in enumerate(levels.T)])])
    densities = np.concatenate([target.log_density(from_data), target.log_density(points[1:])])
    modes: list[Mode] = []
    for start in dict.fromkeys([int(densities.argmax()), 0, 1]):
        if np.isfinite(densities[start]) and (mode := _climb(target, points[start], float(densities[start]), modes)):
            modes.append(mode)
    return [mode for mode in modes if mode.log_mass > max(other.log_mass for other in modes) - _NEGLIGIBLE]


def _climb(target: Target, point: Array, height: float, known: list[Mode]) -> Mode | None:
    """None if it arrives at a known one."""
    size = target.size
    unit, root = np.eye(size), _FIRST_WIDTH * np.eye(size)
    pairs = np.array(list(itertools.combinations(range(size), 2)), np.intp).reshape(-1, 2).T
    moves = np.vstack([unit, -unit, unit[pairs[0]] + unit[pairs[1]]]) / 2
    for _ in range(50):
        if any(mode.holds(point) for mode in known):
            return None
        rises = target.log_density(point + moves @ root.T) - height
        rises = np.where(np.isfinite(rises), rises, -1e3)
        up, down, both = rises[:size], rises[size : 2 * size], rises[2 * size :]
        curvature = np.diag(-4 * (up + down))
        curvature[pairs[0], pairs[1]] = curvature[pairs[1], pairs[0]] = -4 * (both - up[pairs[0]] - up[pairs[1]])
        sizes, directions = np.linalg.eigh(curvature)
        sizes = np.abs(sizes).clip(0.05, 1e4)
        step = root @ directions @ (directions.T @ (up - down) / sizes)
        step *= min(1, 0.7 / (np.linalg.norm(step) + 1e-300))
        axes, widths, _ = np.linalg.svd(root @ directions / np.sqrt(sizes))
        former, root = root, axes * widths.clip(1e-9, _WIDEST)
        trials = point + _STEP_SIZES * step
        heights = target.log_density(trials)
        gain = float(heights.max()) - height
        if gain > 0:
            point, height = trials[heights.argmax()], height + gain
        if gain < 0.1 and np.abs(np.log(np.linalg.svd(np.linalg.solve(former, root))[1])).max() < 0.7:
            break
    return None if any(mode.holds(point) for mode in known) else Mode(point, root, height)
