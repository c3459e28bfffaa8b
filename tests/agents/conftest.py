import os
from contextlib import closing

import pytest

from e2e.conftest import box, tools, user_box  # noqa: F401
from model import Model, make_certificate, require_isolation


@pytest.fixture(scope="session")
def tls(tools):  # noqa: F811
    return make_certificate(tools)


@pytest.fixture
def model(tls):
    with closing(Model(tls)) as model:
        yield model


@pytest.fixture(scope="session", autouse=True)
def agents_bin():
    require_isolation()
    return os.path.join(os.environ["AGENTS_DIR"], "node_modules/.bin")
