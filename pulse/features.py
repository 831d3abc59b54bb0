"""The steps that features add to a wake. The core never imports a feature, so whoever starts a wake hands it these."""

from pulse.hands import supervise_hands
from pulse.tend import follow_board

WAKE_STEPS = (follow_board, supervise_hands)
