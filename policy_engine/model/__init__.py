"""Grades, types, values, errors and limits: what every other layer speaks of."""
