"""Structural priming: how much the primes of one structure help the tests of each."""
