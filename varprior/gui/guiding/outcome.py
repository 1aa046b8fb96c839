"""The card under the question: the step's prior as it stands, and what it implies."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from varprior.elicit import answers, guide
from varprior.elicit.guide import Step
from varprior.gui.widgets import ElidedLabel, column, label, panel
from varprior.prior.joint import JointPrior

_MOST_LINES = 14  # beyond this it scrolls, and leaves the question its room


class Outcome(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.problem = label(role="error", wrap=True)
        self.prior = ElidedLabel(role="heading")
        self.reason = label(role="error", wrap=True)
        self.sentence = label(wrap=True)
        self._shown: object = None
        card = QFrame()
        card.setProperty("role", "card")
        card.setLayout(column(self.prior, self.reason, self.sentence, margins=(10, 8), spacing=4))
        self._sheet = panel(column(self.problem, card, margins=(12, 0)))
        self.setWidget(self._sheet)

    def show_step(self, joint: JointPrior, step: Step, problem: str) -> None:
        if (joint, step) != self._shown:
            self._shown = joint, step
            prior, is_chosen = guide.present(joint, step)
            self.prior.setText(f"{'Now' if is_chosen else 'Default'}: {prior}")
            self.reason.setText(answers.why_not_pc(joint, step))
            self.sentence.setText(answers.consequence(joint, step))
        self.problem.setText(problem)
        for each in (self.problem, self.reason):
            each.setVisible(bool(each.text()))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.setFixedHeight(
            min(self._sheet.heightForWidth(self.width()), _MOST_LINES * self.fontMetrics().lineSpacing())
        )
