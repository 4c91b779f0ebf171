"""Fixtures for tests that drive a real client. Outside `make test-clients` such tests are skipped."""

import os
import socket
from pathlib import Path

import pytest
from clients.machine import Machine
from clients.scripted import ScriptedModel


@pytest.fixture
def model():
    if "PALACE_TEST_CLIENTS" not in os.environ or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("needs the pinned clients and a network of its own: make test-clients")
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def machine(tmp_path, model):
    return Machine(tmp_path, Path(os.environ["PALACE_TEST_CLIENTS"]), model)
