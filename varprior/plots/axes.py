"""The look that all plots share."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis as PlotAxis

from varprior.plots.curves import Axis
from varprior.plots.palette import Palette
from varprior.wording import number

FONT_SIZE = 8.5


def style(axes: Axes, palette: Palette, spines: tuple[str, ...]) -> None:
    axes.set_facecolor(palette.background)
    for side, spine in axes.spines.items():
        spine.set(visible=side in spines, color=palette.rule)
    axes.tick_params(colors=palette.rule, labelcolor=palette.muted, labelsize=FONT_SIZE, length=3, pad=2)


def set_ticks(target: PlotAxis, axis: Axis, is_share: bool) -> None:
    ticks = axis.ticks()
    labels = [f"{100 * tick:.0f}%" if is_share else number(tick) for tick in ticks]
    target.set_ticks(axis.position(ticks), labels)
