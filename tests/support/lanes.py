"""The fault suite runs in three lanes at once, so that tests with a deadline do not compete for two cores."""

import pytest

WORK = pytest.mark.xdist_group("work")
"""The rush of 1,500 students, then what takes a core but has no deadline. It is the default."""
DEADLINES = pytest.mark.xdist_group("deadlines")
"""What needs a core in time. It opens with a test that only waits, until the rush is over."""
WAITING = pytest.mark.xdist_group("waiting")
"""What takes long but hardly any CPU, then enough other work to end with the rest."""
