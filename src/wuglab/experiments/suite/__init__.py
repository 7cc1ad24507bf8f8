"""Accuracy on test suites."""
