"""Trainings and evaluations: making them, and handing them to workers."""
