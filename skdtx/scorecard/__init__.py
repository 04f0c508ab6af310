"""A points-based scorecard, fitted to a raw table."""

from skdtx.scorecard._classifier import ScorecardClassifier

__all__ = ["ScorecardClassifier"]
