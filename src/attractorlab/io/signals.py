"""Moved to io.recording."""

from attractorlab.io.recording import Recording as Recording
from attractorlab.io.recording import read_signals as read_signals
