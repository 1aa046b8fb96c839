"""Writes the README's screenshot. It needs a display."""

from pathlib import Path

from PySide6.QtTest import QTest

import varprior as vp
from varprior.gui.launch import make_window

if __name__ == "__main__":
    window, prior = make_window(), vp.example("schools")
    window.resize(1240, 690)
    window.session.adopt(prior.joint, (), "schools")
    assert window.session.document is not None
    window.session.document.pin(prior.update(shares={"total": vp.PC0(0.5)}).joint)
    window.show()
    QTest.qWait(500)
    window.grab().save(str(Path(__file__).resolve().parents[1] / "docs" / "window.png"))
    window.close()
