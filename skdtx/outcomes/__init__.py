"""What a tree predicts, as a plugin: survival, or an outcome of your own."""

from skdtx._core.outcome import Outcome, register_outcome
from skdtx.outcomes._mean import Mean
from skdtx.outcomes._survival import Survival

__all__ = ["Mean", "Outcome", "Survival", "register_outcome"]

register_outcome("mean", Mean)
register_outcome("survival", Survival)
