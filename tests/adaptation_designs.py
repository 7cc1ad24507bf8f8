"""A study's steps and tests without a model, for simulations where whole runs are too slow."""

from internals import Engine

from wuglab.protocol.finding import find_study
from wuglab.protocol.testing import Tester


def steps_of(name, stimuli, size="quick", **settings):
    """Gives any step by its name. Made-up measurements go into its `known`."""
    engine = Engine(find_study(name), settings, stimuli=stimuli, size=size)
    engine.plan(None, name)
    return engine.values


def first_tests(steps, name, which=slice(1)):
    """The results of some of a study's tests. In a simulation, each `model` is one experiment."""
    return Tester("holm", {}).results(find_study(name).parts.tests[which], steps)


def named_tests(steps, study, name):
    """The tested terms of the study's test that has this name."""
    at = [test.name for test in find_study(study).parts.tests].index(name)
    return first_tests(steps, study, slice(at, at + 1)).query("tested_term")
