import pytest

from benchmarks.visitor import Visitor
from explorer.web.app import create_app
from explorer.web.guard import Guard


@pytest.fixture
def visit(workspace):
    """Start the app afresh over the test's workspace."""
    return lambda: Visitor(create_app(workspace, Guard.for_address()).server.test_client())
