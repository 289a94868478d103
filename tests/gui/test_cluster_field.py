from PySide6.QtCore import QSettings

from oddlens import pipeline
from oddlens_gui.dialogs.settings import SettingsDialog
from oddlens_gui.frame.window import Window

ADDRESS = "tcp://127.0.0.1:8786"


def test_the_address_is_used_and_remembered_but_never_saved(
    window, load, settle, images, monkeypatch, tmp_path
):
    given, analyse = [], pipeline.analyse

    def analyse_here(*arguments, cluster, **options):
        given.append(cluster)
        return analyse(*arguments, **options)

    def fill_in(dialog):
        dialog.cluster.setText(f" {ADDRESS} ")
        return True

    monkeypatch.setattr(pipeline, "analyse", analyse_here)
    monkeypatch.setattr(SettingsDialog, "exec", fill_in)
    load(images)
    window.commands.settings.trigger()
    settle()
    assert given == ["", ADDRESS]

    window.document.save(tmp_path / "session.h5")
    settle()
    assert b"127.0.0.1" not in (tmp_path / "session.h5").read_bytes()
    later = Window(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
    assert later.document.cluster == ADDRESS
    later.close()
    later.deleteLater()
