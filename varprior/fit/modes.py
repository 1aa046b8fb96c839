"""Finds where the posterior of the variances lies, by Newton's method with differences as wide as the posterior."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from varprior.fit.target import Target
from varprior.numeric import Array

_WIDEST, _FIRST_WIDTH = 0.5, 0.05
_STEP_SIZES = np.array([3, 1, 0.4, 0.1, 0.02])[:, None]
_NEGLIGIBLE, _FAR_APART = 15.0, 2.0
_WELL_KNOWN = 0.2  # as the sd of a log variance
_SCREENING_SECONDS, _COSTLY = 0.3, 0.002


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
    """From the data's own scale, from the prior's centre and the best of its draws, and then from rival accounts."""
    size, seconds = target.size, target.integral.seconds
    draws = int(np.clip(_SCREENING_SECONDS / seconds, 8, 50 * size))
    levels = np.vstack([np.full(size, 0.5), rng.uniform(0.001, 0.999, (draws, size))])
    points = np.vstack([_anchor(target), target.prior_quantiles(levels)])
    heights = target.log_density(points)
    modes: list[Mode] = []

    def climb_from(starts: Iterable[int]) -> None:
        for start in starts:
            if seconds > _COSTLY and any(_rises_to(target, points[start], mode) for mode in modes):
                continue
            if np.isfinite(heights[start]) and (
                mode := _climb(target.log_density, points[start], float(heights[start]), modes)
            ):
                modes.append(mode)

    climb_from(dict.fromkeys([int(heights.argmax()), 0, 1]))
    if modes and len(points := _rivals(target, max(modes, key=lambda mode: mode.log_mass).point)):
        heights = target.log_density(points)
        affordable = int(np.clip(_SCREENING_SECONDS / (5 * (size + 2) ** 2 * seconds), 1, 6))
        climb_from(np.argsort(-heights)[:affordable])
    return [mode for mode in modes if mode.log_mass > max(other.log_mass for other in modes) - _NEGLIGIBLE]


def _anchor(target: Target) -> Array:
    """Climbs from the data's scale in the components' own log variances, where a likelihood is nearly separable.
    Anchors the target on those that it finds well known, and returns the point that it reached.
    """
    hyper, names = target.hyper, list(target.hyper.forest.leaves)

    def on_the_line(points: Array) -> Array:
        own = {name: each + 4 * move for (name, each), move in zip(even.items(), points.T, strict=False)}
        return hyper.encode(replace(hyper.decode(target.line(points)), log_variances=own))

    def log_density(points: Array) -> Array:
        return target.log_density(target.from_line(on_the_line(points)))

    origin = np.zeros((1, target.size))
    even = dict.fromkeys(names, target.integral.log_typical - math.log(len(names)))
    if not np.isfinite(height := float(log_density(origin)[0])):
        return origin
    mode = _climb(log_density, origin[0], height, [])
    assert mode is not None
    line, sds = on_the_line(mode.point[None]), 4 * np.linalg.norm(mode.root[: len(names)], axis=1)
    target.anchor([names[i] for i in np.argsort(sds) if sds[i] < _WELL_KNOWN])
    return target.from_line(line)


def _rises_to(target: Target, point: Array, mode: Mode) -> bool:
    """Whether there is no valley on the straight way there, which suggests that a climb would end there too."""
    return bool((np.diff(target.log_density(np.linspace(point, mode.point, 8))) > 0).all())


def _rivals(target: Target, point: Array) -> Array:
    """The same variances with two of them exchanged. Where either of two components could explain something,
    such as a mean that the intercept's prior rules out, each has a mode of its own with nothing in between.
    """
    values = target.hyper.decode(target.line(point[None]))
    own = values.log_variances
    rivals: list[Array] = [np.empty((0, target.size))]
    for first, second in itertools.combinations(own, 2):
        if abs(own[first] - own[second]) > _FAR_APART:
            exchanged = replace(values, log_variances=own | {first: own[second], second: own[first]})
            rivals.append(target.from_line(target.hyper.encode(exchanged)))
    return np.concatenate(rivals)


def _climb(log_density: Callable[[Array], Array], point: Array, height: float, known: list[Mode]) -> Mode | None:
    """None if it arrives at a known one."""
    size = len(point)
    unit, root = np.eye(size), _FIRST_WIDTH * np.eye(size)
    pairs = np.array(list(itertools.combinations(range(size), 2)), np.intp).reshape(-1, 2).T
    moves = np.vstack([unit, -unit, unit[pairs[0]] + unit[pairs[1]]]) / 2
    for _ in range(50):
        if any(mode.holds(point) for mode in known):
            return None
        rises = log_density(point + moves @ root.T) - height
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
        heights = log_density(trials)
        gain = float(heights.max()) - height
        if gain > 0:
            point, height = trials[heights.argmax()], float(heights.max())
        if gain < 0.1 and np.abs(np.log(np.linalg.svd(np.linalg.solve(former, root))[1])).max() < 0.7:
            break
    return None if any(mode.holds(point) for mode in known) else Mode(point, root, height)
