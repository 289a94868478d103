import numpy as np
import pytest

from made_data import dataset
from made_models import local_hub, photos
from oddlens.settings import PAPER, Settings
from oddlens_gui.dialogs.settings import SettingsDialog

pytestmark = pytest.mark.usefixtures("model_home")


def test_one_click_downloads_the_model_and_uses_it(
    window, load, settle, images, tmp_path, monkeypatch, messages
):
    load(images, analyse=False)
    offer = window.workspace.model_offer
    assert not offer.isVisible()
    np.savez(tmp_path / "photos.npz", X=photos(), y=np.arange(24) % 2)
    assert load(tmp_path / "photos.npz").features.kind == "gradients"
    assert "photo model" not in window.workspace.show_page("Data").notices.toPlainText()
    inspector = window.workspace.show_page("Samples").browser.inspector
    assert inspector.difference.isVisible()
    with local_hub(monkeypatch) as hub:
        hub.status = 503
        offer.download.click()
        settle()
        assert offer.isVisible()
        messages()[0].close()
        hub.status = 200
        offer.download.click()
        settle()
    assert window.document.analysis.features.kind == "neural" and not offer.isVisible()
    assert inspector.sample.isVisible() and not inspector.difference.isVisible()


def test_the_papers_set_up_is_one_click_away_and_back(window):
    dialog = SettingsDialog(window, Settings(), dataset(photos(), np.arange(24) % 2))
    dialog.paper.click()
    assert dialog.settings() == PAPER
    dialog.defaults.click()
    assert dialog.settings() == Settings()


def test_embeddings_are_attached_in_the_settings(window, tmp_path):
    dialog = SettingsDialog(window, Settings(), dataset(photos(), np.arange(24) % 2))
    dialog.features.setCurrentIndex(dialog.features.findData("attached"))
    dialog.accept()
    assert "file of embeddings" in dialog.problem.text()
    dialog.embeddings.text.setText(f'"{tmp_path / "e.npy"}"')
    assert dialog.settings() == Settings(features="attached", embeddings=tmp_path / "e.npy")
