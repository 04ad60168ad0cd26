import os
import random

import pytest


@pytest.fixture
def rng(request):
    """Seeded by the test's name. ENFORCE_TEST_SEED gives other draws."""
    return random.Random(request.node.name + os.environ.get("ENFORCE_TEST_SEED", ""))
