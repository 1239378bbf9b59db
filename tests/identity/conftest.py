import pytest

from kyc_documents.identity.faces import FaceModels
from kyc_shared.face_models import ensure_face_models
from tests.identity.specimens import Authority


@pytest.fixture(scope="package")
def models():
    return FaceModels(*ensure_face_models())


@pytest.fixture(scope="package")
def authority():
    return Authority()
