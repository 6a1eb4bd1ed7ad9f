"""The fixtures of the end-to-end tests. docs/development.md shows how to use them."""

import os
import signal

import pytest

from support import hosts, programs
from support.box import Box
from support.login import Login, Unavailable
from support.model import Model
from support.standin import StandIn

# A shell starts background commands with SIGINT ignored, and every program under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def model():
    with Model() as server:
        yield server


@pytest.fixture
def box():
    with Box() as opened:
        yield opened


@pytest.fixture
def serve(box):
    """Starts an SSH server, with the arguments of `hosts.Server` after its box."""
    servers = []

    def start(*args, **options):
        try:
            servers.append(hosts.Server(box, *args, **options))
        except hosts.Unavailable as reason:
            pytest.skip(str(reason))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def login():
    try:
        opened = Login()
    except Unavailable as reason:
        pytest.skip(str(reason))
    with opened:
        yield opened


@pytest.fixture
def standin(box):
    return StandIn(box)


@pytest.fixture
def program(request, model, box):
    """Each real coding program in turn, or those that the `programs` mark names, in a trusted repository."""
    box.repo()
    try:
        return programs.set_up(request.param, box, model)
    except programs.NotInstalled as reason:
        pytest.skip(str(reason))


def pytest_generate_tests(metafunc):
    if "program" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("programs")
        names = mark.args if mark else programs.NAMES
        if backends := metafunc.definition.get_closest_marker("backends"):
            pairs = [
                (name, each) for name in names for each in programs.profile(name).backends if each in backends.args
            ]
            metafunc.parametrize(("program", "backend"), pairs, indirect=["program"])
        else:
            metafunc.parametrize("program", names, indirect=True)


def _forbid_skip(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped under CI=true: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when == "call":
        for name in {"box", "login"} & item.funcargs.keys():
            report.sections.append((f"the {name}", item.funcargs[name].describe()))
    return _forbid_skip(report)
