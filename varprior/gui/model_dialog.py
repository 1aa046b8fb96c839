"""Builds a model for a table, by picking columns or by typing, and checks it as it goes."""

from dataclasses import dataclass

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QLabel, QLineEdit, QWidget

from varprior.errors import VarpriorError
from varprior.gui.bars import ProgressStrip
from varprior.gui.column_picker import PREVIEW_COLUMNS, ColumnPicker
from varprior.gui.formula_edit import FormulaEdit
from varprior.gui.jobs import Runner
from varprior.gui.widgets import Choice, button, column, label, row, typed_number
from varprior.model.expression import parse_sides
from varprior.model.formula import RESIDUAL
from varprior.model.likelihood import BINOMIAL, GAUSSIAN, LIKELIHOODS, POISSON, Model, make_model
from varprior.model.roles import Role, read_roles, with_role
from varprior.model.spec import OutcomeScale, Spec, choose_scale
from varprior.model.table import Table
from varprior.prior.evidence import Evidence
from varprior.wording import count, exact, listing

_PAUSE_MS = 200
_GUIDANCE = "Give columns a role at the top of the table, or type a formula as in lme4 or brms."
_IMPLIED_LIKELIHOOD = {"trials": BINOMIAL, "exposure": POISSON}


@dataclass(frozen=True)
class CheckedModel:
    model: Model
    evidence: Evidence
    scale: OutcomeScale


class ModelDialog(QDialog):
    """Once accepted, `checked` holds the model."""

    def __init__(self, table: Table, spec: Spec | None, parent: QWidget) -> None:
        super().__init__(parent)
        self._table = table
        self._accepting = False
        self.checked: CheckedModel | None = None
        self.runner = Runner(self)
        name = table.source.path.name if table.source else "the data"
        self.setWindowTitle(f"Model for {name}")
        self.resize(900, 600)
        self.picker = ColumnPicker(table)
        self.formula = FormulaEdit()
        self.family = Choice("Kind of response")
        self.family.addItems([f"{each.title} ({each.name})" for each in LIKELIHOODS])
        self.family.setMinimumContentsLength(36)
        self.scale = QLineEdit(placeholderText="the response's sd")
        self.scale.setAccessibleName("Outcome scale")
        self.scale.setToolTip("How much the outcome typically varies. It sets the default prior on the total.")
        self._scale_label = label("Outcome scale")
        self.status = label(role="muted", wrap=True)
        self.problem = label(role="error", wrap=True)
        self.accept_button = button("Apply" if spec else "Create prior", self.accept, role="primary")
        self.accept_button.setDefault(True)
        cropped = f" The first {PREVIEW_COLUMNS} columns are shown." if len(table.names) > PREVIEW_COLUMNS else ""
        messages = column(self.status, self.problem, None, spacing=0)
        self.status.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.problem.setMinimumHeight(self.status.minimumHeight())
        layout = column(
            label(_GUIDANCE + cropped, wrap=True),
            self.picker,
            label("Formula", "heading"),
            self.formula,
            row(label("Response"), self.family, self._scale_label, self.scale, None),
            messages,
            row(
                ProgressStrip(self.runner, self.runner.cancel),
                None,
                button("Cancel", self.reject),
                self.accept_button,
            ),
            margins=(16, 14),
            spacing=8,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        if spec is not None:
            self.formula.setPlainText(spec.model.formula.text)
            self.family.setCurrentIndex(LIKELIHOODS.index(spec.model.likelihood))
            self.scale.setText(exact(spec.scale.value) if spec.scale.source == "user" else "")
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check)
        self.picker.picked.connect(self._pick)
        for signal in (self.formula.textChanged, self.family.currentIndexChanged, self.scale.textChanged):
            signal.connect(self._edited)
        self.formula.setFocus()
        self._check()

    def accept(self) -> None:
        if self.checked is not None:
            super().accept()
        else:
            self._accepting = True
            if not self.runner.busy:
                self._check()

    def done(self, result: int) -> None:
        self._pause.stop()
        super().done(result)
        self.runner.close()

    def _pick(self, name: str, role: Role) -> None:
        try:
            text = with_role(self.formula.toPlainText(), name, role)
        except VarpriorError:  # what is typed must be mended first, and the check says how
            text = self.formula.toPlainText()
        self.formula.replace_text(text)
        if role.kind in _IMPLIED_LIKELIHOOD:
            self.family.setCurrentIndex(LIKELIHOODS.index(_IMPLIED_LIKELIHOOD[role.kind]))
        self._check()

    def _edited(self) -> None:
        self.checked, self._accepting = None, False
        self.runner.cancel()
        self.formula.mark(None)
        self.accept_button.setEnabled(True)
        self._pause.start()

    def _check(self) -> None:
        self._pause.stop()
        text, likelihood = self.formula.toPlainText(), LIKELIHOODS[self.family.currentIndex()]
        stated = self.scale.text() if likelihood is GAUSSIAN else ""
        for widget in (self._scale_label, self.scale):
            widget.setVisible(likelihood is GAUSSIAN)
        self._show_roles(text)
        if not text.strip():
            self._say(self.status, "Choose the response, and at least one column that groups the rows.", False)
            return

        def work() -> CheckedModel:
            model = make_model(text, likelihood.name)
            evidence = Evidence(model, self._table)
            scale = typed_number(stated, "Outcome scale") if stated.strip() else None
            return CheckedModel(model, evidence, choose_scale(model, self._table, scale))

        self.runner.submit("Checking the model", work, self._passed, self._failed)

    def _show_roles(self, text: str) -> None:
        try:
            sides = parse_sides(text) if text.strip() else ()
        except VarpriorError:
            return
        mentioned = frozenset(part.value for side in sides if side for part in side.walk() if part.kind == "name")
        self.picker.show_roles(read_roles(text), mentioned)

    def _passed(self, checked: CheckedModel) -> None:
        self.checked = checked
        summary = checked.evidence.summary
        parts = [f"{name} ({count(levels, 'level')})" for name, levels in summary.levels.items() if name != RESIDUAL]
        if checked.model.has_residual:
            parts.append(f"the residual, {RESIDUAL}")
        text = f"{count(summary.rows, 'row')}. Variance components: {listing(parts, most=8)}."
        if checked.scale.source == "none" and checked.model.likelihood is GAUSSIAN:
            text += " No response was found, so the default prior assumes an outcome scale of 1."
        self._say(self.status, " ".join([text, *summary.notices]), True)
        if self._accepting:
            self.accept()

    def _failed(self, error: VarpriorError) -> None:
        self._accepting = False
        self.formula.mark(error.span)
        self._say(self.problem, error.message, False)

    def _say(self, where: QLabel, text: str, acceptable: bool) -> None:
        where.setText(text)
        for each in (self.status, self.problem):
            each.setVisible(each is where)
        self.accept_button.setEnabled(acceptable)
